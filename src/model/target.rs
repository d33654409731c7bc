//! The name of the machine that a kernel was compiled for. `machine` has the facts about each.

use std::fmt;

use super::reg::{Reg, RegFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vendor {
    Nvidia,
    Amd,
}

/// Families of NVIDIA's chips that share an encoding and a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Fermi,
    Kepler,
    /// With Pascal.
    Maxwell,
    /// With Turing.
    Volta,
    /// With Ada.
    Ampere,
    Hopper,
    Blackwell,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// `sm_90a` is 90 with the suffix `a`.
    Sm(u16, Option<char>),
    /// A listing that names no architecture; its layout or its opcodes may show the generation.
    Unnamed(Option<Generation>),
    /// `gfx90a` is 0x90a; `None` for an AMD listing that names no chip.
    Gfx(Option<u16>),
    /// Code for a whole family, such as `gfx11-generic`, with the chip whose limits it is compiled to.
    GfxGeneric(u16),
}

const GENERIC_TARGETS: [(&str, u16); 9] = [
    ("gfx9-generic", 0x900),
    ("gfx9-4-generic", 0x942),
    ("gfx10-1-generic", 0x1010),
    ("gfx10-3-generic", 0x1030),
    ("gfx11-generic", 0x1103),
    ("gfx11-7-generic", 0x1170),
    ("gfx12-generic", 0x1200),
    ("gfx12-5-generic", 0x1250),
    ("gfx13-generic", 0x1310),
];

impl Target {
    /// Reads `sm_86`, `sm_90a`, `gfx90a` or `gfx11-generic`. Features may follow: `gfx90a:xnack-`.
    pub fn parse(name: &str) -> Option<Target> {
        if name.starts_with("gfx") {
            Target::parse_gfx(name.split(':').next()?)
        } else {
            Target::parse_sm(name.strip_prefix("sm_")?)
        }
    }

    fn parse_gfx(name: &str) -> Option<Target> {
        if let Some(&(_, chip)) = GENERIC_TARGETS.iter().find(|(known, _)| *known == name) {
            return Some(Target::GfxGeneric(chip));
        }
        let digits = name.strip_prefix("gfx")?;
        match u16::from_str_radix(digits, 16).ok()? {
            version @ 0x600..0x2000 => Some(Target::Gfx(Some(version))),
            _ => None,
        }
    }

    /// `86`, `90a` or `100f`.
    fn parse_sm(rest: &str) -> Option<Target> {
        let digits = rest.strip_suffix(['a', 'f']).unwrap_or(rest);
        let suffix = rest[digits.len()..].chars().next();
        match digits.parse().ok()? {
            number @ 20..1000 => Some(Target::Sm(number, suffix)),
            _ => None,
        }
    }

    pub fn sm(self) -> Option<u16> {
        match self {
            Target::Sm(number, _) => Some(number),
            _ => None,
        }
    }

    pub fn gfx(self) -> Option<u16> {
        match self {
            Target::Gfx(version) => version,
            Target::GfxGeneric(version) => Some(version),
            _ => None,
        }
    }

    pub fn is_amd(self) -> bool {
        matches!(self, Target::Gfx(_) | Target::GfxGeneric(_))
    }

    /// `None` where the input names no chip.
    pub fn name(self) -> Option<String> {
        match self {
            Target::Sm(..) | Target::Gfx(Some(_)) | Target::GfxGeneric(_) => Some(self.to_string()),
            Target::Unnamed(_) | Target::Gfx(None) => None,
        }
    }

    /// R1, which is live throughout one of NVIDIA's kernels, read or not.
    pub fn stack_pointer(self) -> Option<Reg> {
        if self.is_amd() {
            None
        } else {
            RegFile::General.reg(1)
        }
    }

    /// The name of its assembly language's grammar.
    pub fn language(self) -> &'static str {
        if self.is_amd() { "AMDGCN" } else { "SASS" }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Target::Sm(number, Some(suffix)) => write!(f, "sm_{number}{suffix}"),
            Target::Sm(number, None) => write!(f, "sm_{number}"),
            Target::Unnamed(_) => f.write_str("sm_?"),
            Target::Gfx(Some(version)) => write!(f, "gfx{version:x}"),
            Target::Gfx(None) => f.write_str("gfx?"),
            Target::GfxGeneric(version) => {
                let generic = GENERIC_TARGETS.iter().find(|(_, chip)| chip == version);
                f.write_str(generic.map_or("gfx?", |(name, _)| name))
            }
        }
    }
}
