//! Arithmetic over named numbers, in which the project file gives a launch: `ceil(N / BN)`.

use std::iter::Peekable;
use std::vec::IntoIter;

const DEEPEST_NEST: usize = 32;

pub fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Division is exact, so `ceil` and `floor` say how to round. An error tells what is wrong.
pub fn evaluate(text: &str, value_of: &dyn Fn(&str) -> Option<f64>) -> Result<f64, String> {
    if text.matches(['(', '-']).count() > DEEPEST_NEST {
        return Err("it is too long".into());
    }
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let word = rest
            .find(|it| !is_in_name(it) && it != '.')
            .unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = after.trim_start();
    }
    let mut parser = Parser {
        tokens: tokens.into_iter().peekable(),
        value_of,
    };
    let value = parser.sum()?;
    parser
        .tokens
        .next()
        .map_or(Ok(value), |token| Err(format!("`{token}` is out of place")))
}

struct Parser<'a> {
    tokens: Peekable<IntoIter<&'a str>>,
    value_of: &'a dyn Fn(&str) -> Option<f64>,
}

impl Parser<'_> {
    fn sum(&mut self) -> Result<f64, String> {
        let mut value = self.product()?;
        while let Some(sign) = self.tokens.next_if(|it| ["+", "-"].contains(it)) {
            value += if sign == "+" {
                self.product()?
            } else {
                -self.product()?
            };
        }
        Ok(value)
    }

    fn product(&mut self) -> Result<f64, String> {
        let mut value = self.factor()?;
        while let Some(sign) = self.tokens.next_if(|it| ["*", "/"].contains(it)) {
            value = if sign == "*" {
                value * self.factor()?
            } else {
                value / self.factor()?
            };
        }
        Ok(value)
    }

    fn factor(&mut self) -> Result<f64, String> {
        match self.tokens.next().ok_or("it ends too soon")? {
            "-" => Ok(-self.factor()?),
            "ceil" => Ok(self.factor()?.ceil()),
            "floor" => Ok(self.factor()?.floor()),
            "(" => {
                let value = self.sum()?;
                self.tokens.next_if_eq(&")").ok_or("a `)` is missing")?;
                Ok(value)
            }
            number if number.starts_with(|it: char| it.is_ascii_digit()) => number
                .parse()
                .map_err(|_| format!("`{number}` is no number")),
            name => (self.value_of)(name).ok_or_else(|| {
                format!("`{name}` is no given parameter, define or template argument")
            }),
        }
    }
}
