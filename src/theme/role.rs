//! What things on the screen are, as far as their look goes.

use ratatui::style::Modifier;

macro_rules! roles {
    ($($role:ident $name:literal $($plain:ident)*,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Role {
            $($role,)*
        }

        impl Role {
            /// Each with its name in a theme, and what marks it out where its colours cannot be shown.
            pub const ALL: &[(Role, &str, Modifier)] = &[$((Role::$role, $name, Modifier::empty()$(.union(Modifier::$plain))*),)*];
        }
    };
}

roles! {
    Text "text",
    Dim "dim",
    Border "border",
    Title "title" BOLD,
    Accent "accent" BOLD,
    Bar "bar",
    Cursor "cursor" REVERSED,
    Lit "lit" UNDERLINED,
    Picked "picked" BOLD UNDERLINED,
    Culprit "culprit" BOLD UNDERLINED,
    Match "match" UNDERLINED,
    Opcode "opcode",
    Memory "memory",
    Branch "branch",
    Tensor "tensor",
    Modifier "modifier",
    Register "register",
    Uniform "uniform",
    Predicate "predicate",
    Number "number",
    Constant "constant",
    Keyword "keyword",
    Comment "comment",
    Live "live",
    Unneeded "unneeded",
    Write "write" BOLD,
    Read "read" BOLD,
    Barrier "barrier",
    Pair "pair",
    Saving "saving" BOLD,
    Good "good",
    Warning "warning",
    Fault "fault" BOLD,
}
