//! The builds that a sweep is to make.

use std::str::FromStr;

use super::folder::configuration::Configuration;
use super::launch::expression::is_in_name;

const MAX_BUILDS: usize = 4096;

/// `BM=64,128`
#[derive(Clone, Debug)]
pub struct Define {
    pub name: String,
    pub values: Vec<String>,
}

impl FromStr for Define {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Define, Self::Err> {
        let (name, values) = text.split_once('=').unwrap_or_default();
        let values: Vec<String> = values.split(',').map(|it| it.trim().into()).collect();
        if name.is_empty() || !name.chars().all(is_in_name) || values.iter().any(String::is_empty) {
            return Err("expected a name and its values, such as BM=64,128");
        }
        Ok(Define {
            name: name.into(),
            values,
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sweep {
    /// Empty for a folder, whose builds are there already.
    pub builds: Vec<Configuration>,
}

impl Sweep {
    pub fn of(defines: &[Define], register_limits: &[u32]) -> Result<Sweep, String> {
        let counts = defines.iter().map(|it| it.values.len());
        if counts.fold(register_limits.len().max(1), usize::saturating_mul) > MAX_BUILDS {
            return Err(format!("the limit for a sweep is {MAX_BUILDS} builds"));
        }
        let mut builds = vec![Configuration::default()];
        for (position, Define { name, values }) in defines.iter().enumerate() {
            if defines[..position].iter().any(|it| it.name == *name) {
                return Err(format!(
                    "{name} is defined twice; give all its values at once, as {name}=1,2"
                ));
            }
            builds = combined(&builds, values, |build, value| {
                build.defines.push((name.clone(), value.clone()))
            });
        }
        if !register_limits.is_empty() {
            builds = combined(&builds, register_limits, |build, &limit| {
                build.max_registers = Some(limit)
            });
        }
        Ok(Sweep { builds })
    }
}

fn combined<T>(
    builds: &[Configuration],
    values: &[T],
    set: impl Fn(&mut Configuration, &T),
) -> Vec<Configuration> {
    let mut all = Vec::new();
    for (build, value) in builds
        .iter()
        .flat_map(|build| values.iter().map(move |it| (build, it)))
    {
        let mut build = build.clone();
        set(&mut build, value);
        if !all.contains(&build) {
            all.push(build);
        }
    }
    all
}
