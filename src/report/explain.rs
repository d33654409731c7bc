//! The help of the rules, which `cubinscope explain` prints.

use crate::rules::{FindingKind, Rank};

const WIDTH: usize = 100;

fn rank_words(rank: Rank) -> (&'static str, &'static str) {
    match rank {
        Rank::Fault => ("fault", "The code may compute a wrong result."),
        Rank::Cost => ("cost", "The kernel's author can save time in the source."),
        Rank::Leftover => (
            "leftover",
            "The compiler left waste that only an assembler can remove.",
        ),
    }
}

/// Every kind with its summary, by rank.
pub fn index() -> String {
    let width = FindingKind::all()
        .map(|kind| kind.name().len())
        .max()
        .unwrap_or(0);
    let mut text = String::new();
    for rank in [Rank::Fault, Rank::Cost, Rank::Leftover] {
        let (name, meaning) = rank_words(rank);
        text += &format!("A {name}. {meaning}\n");
        for kind in FindingKind::all().filter(|kind| kind.rank() == rank) {
            text += &format!("  {:<width$}  {}\n", kind.name(), kind.rule().help.summary);
        }
        text.push('\n');
    }
    text + "`cubinscope explain KIND` gives an example and its fix.\n"
}

pub fn page(kind: FindingKind) -> String {
    let help = &kind.rule().help;
    let example = &help.example;
    let (rank, _) = rank_words(kind.rank());
    let paragraphs = [
        wrap(&format!("{}, a {rank}. {}", kind.name(), help.summary)),
        wrap(help.advice),
        format!("For {}, this gets the finding:\n", example.arch),
        indent(example.bad),
        "This does not:\n".into(),
        indent(example.good),
        wrap(&format!("What is checked: {}", help.scope)),
    ];
    paragraphs.join("\n")
}

fn indent(code: &str) -> String {
    code.lines().map(|line| format!("    {line}\n")).collect()
}

fn wrap(paragraph: &str) -> String {
    textwrap::fill(paragraph, WIDTH) + "\n"
}
