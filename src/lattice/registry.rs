//! The macro that lists the models of one kind.

/// Declares a public enum with a variant for each model, from lines of the form
/// `Variant => file::DEFINITION`. A definition is a static with a field `name`.
///
/// The list of all models and the match over them come from the same lines, so neither can miss
/// one.
macro_rules! registry {
    (
        $(#[$meta:meta])*
        pub enum $name:ident: $definition:ty {
            $($(#[$variant_meta:meta])* $variant:ident => $path:path,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $name {
            /// Every one of them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in a case file.
            pub fn name(self) -> &'static str {
                self.definition().name
            }

            /// The one that has this name.
            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.name() == name)
            }

            pub(in crate::lattice) fn definition(self) -> &'static $definition {
                match self {
                    $(Self::$variant => &$path,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

pub(super) use registry;
