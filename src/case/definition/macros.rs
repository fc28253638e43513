//! The notation in which tables, alternatives and words are defined.

/// Defines a table. Each key is written as `presence name: Kind = default,`.
///
/// The presence is `required` or `optional`. A kind is a type, `[Kind]` for a list, or `{Kind}` for a
/// table of named things. `name as "type"` is for a key that is a keyword of Rust. A key's comment is
/// also its description in the schema.
macro_rules! table {
    (
        $(#[doc = $about:literal])*
        $table:ident as $name:literal {$(
            $(#[doc = $doc:literal])*
            $presence:ident $key:ident $(as $written:literal)? : $kind:tt $(= $default:expr)?,
        )*}
    ) => {
        $(#[doc = $about])*
        #[derive(Clone, Debug, Default)]
        #[must_use]
        pub struct $table($crate::case::definition::Entries);

        const _: () = {
            use $crate::case::definition as definition;
            use definition::{Kind, kind_of};

            impl $table {
                /// The table without any key.
                pub fn new() -> Self {
                    Self::default()
                }

                $(definition::setter! {
                    $(#[doc = $doc])*
                    #[doc = ""]
                    #[doc = concat!(
                        "The key `", definition::table!(@name $key $($written)?), "` is ",
                        stringify!($presence), "."
                        $(, definition::table!(@about_default $default))?
                    )]
                    $key, definition::table!(@name $key $($written)?), $kind
                })*
            }

            impl definition::Definition for $table {
                const KEYS: &[definition::KeyInfo] = &[$(definition::KeyInfo {
                    name: definition::table!(@name $key $($written)?),
                    description: concat!($($doc),*),
                    is_required: definition::table!(@is_required $presence),
                    schema: <kind_of!($kind)>::schema,
                    default: definition::table!(@default $kind $($default)?),
                }),*];
            }

            impl Kind for $table {
                const FORM: definition::Form = definition::Form::Table;

                fn schema(definitions: &mut definition::Definitions) -> serde_json::Value {
                    definition::reference(definitions, $name, definition::table_schema::<Self>)
                }

                fn into_literal(self) -> $crate::case::literal::Literal {
                    self.0.into_literal()
                }
            }

            impl<'a> definition::Table<'a, $table> {
                $(definition::key_method! {
                    'a, $presence $key, definition::table!(@name $key $($written)?),
                    kind_of!($kind) $(, $default)?
                })*
            }
        };
    };
    (@name $key:ident) => { stringify!($key) };
    (@name $key:ident $written:literal) => { $written };
    (@about_default $default:literal) => { concat!(" Its default is `", $default, "`.") };
    (@about_default $default:expr) => { "" };
    (@is_required required) => { true };
    (@is_required optional) => { false };
    (@default $kind:tt) => { None };
    (@default $kind:tt $default:expr) => {
        Some(|| <$kind as $crate::case::definition::HasDefault>::to_json($default))
    };
}

macro_rules! kind_of {
    ([$item:tt]) => { $crate::case::definition::List<$crate::case::definition::kind_of!($item)> };
    ({$item:tt}) => { $crate::case::definition::Named<$crate::case::definition::kind_of!($item)> };
    (($kind:ty)) => { $kind };
    ($kind:ty) => { $kind };
}

/// The builder's method for a key.
macro_rules! setter {
    ($(#[$meta:meta])* $key:ident, $name:expr, {$item:tt}) => {
        $(#[$meta])*
        pub fn $key(self, name: &str, value: impl Into<kind_of!($item)>) -> Self {
            Self(self.0.with_named($name, name, Kind::into_literal(value.into())))
        }
    };
    ($(#[$meta:meta])* $key:ident, $name:expr, $kind:tt) => {
        $(#[$meta])*
        pub fn $key(self, value: impl Into<kind_of!($kind)>) -> Self {
            Self(self.0.with($name, Kind::into_literal(value.into())))
        }
    };
}

/// The reader's method for a key.
macro_rules! key_method {
    ($a:lifetime, required $key:ident, $name:expr, $kind:ty) => {
        pub(in crate::case) fn $key(
            self,
        ) -> $crate::Result<$crate::case::definition::Value<$a, $kind>> {
            self.key($name).need()
        }
    };
    ($a:lifetime, optional $key:ident, $name:expr, $kind:ty) => {
        pub(in crate::case) fn $key(self) -> $crate::case::definition::Key<$a, $kind> {
            self.key($name)
        }
    };
    ($a:lifetime, optional $key:ident, $name:expr, $kind:ty, $default:expr) => {
        pub(in crate::case) fn $key(self) -> $crate::case::definition::Defaulted<$a, $kind> {
            $crate::case::definition::Defaulted::new(self.key($name), $default)
        }
    };
}

/// Defines a kind that is one of several, which differ in their syntactic form. The reader matches on
/// the enum that `form()` returns. A value that has none of the forms is read as the first.
/// `list of Item` lets a builder take an array or a `Vec` for the alternative that is a list.
macro_rules! either {
    (
        $(#[doc = $about:literal])*
        $kind:ident $(as $name:literal)?, $form:ident {
            $first:ident($first_kind:ty) $(, $variant:ident($own:ty))+ $(,)?
        }
        $(, list of $item:ty)?
    ) => {
        $(#[doc = $about])*
        #[derive(Clone, Debug)]
        pub struct $kind($crate::case::literal::Literal);

        pub(in crate::case) enum $form<'a> {
            $first($crate::case::definition::Value<'a, $first_kind>),
            $($variant($crate::case::definition::Value<'a, $own>),)+
        }

        const _: () = {
            use $crate::case::definition::{self, Definitions, Kind};

            impl<V: Into<$first_kind>> From<V> for $kind {
                fn from(value: V) -> Self {
                    Self(Kind::into_literal(value.into()))
                }
            }

            $(impl From<$own> for $kind {
                fn from(value: $own) -> Self {
                    Self(value.into_literal())
                }
            })+

            $(impl<V: Into<$item>, const N: usize> From<[V; N]> for $kind {
                fn from(items: [V; N]) -> Self {
                    definition::List::<$item>::from(items).into()
                }
            }

            impl<V: Into<$item>> From<Vec<V>> for $kind {
                fn from(items: Vec<V>) -> Self {
                    definition::List::<$item>::from(items).into()
                }
            })?

            impl Kind for $kind {
                const FORM: definition::Form = <$first_kind>::FORM;

                fn schema(definitions: &mut Definitions) -> serde_json::Value {
                    let define = |definitions: &mut Definitions| {
                        let first = <$first_kind>::schema(definitions);
                        serde_json::json!({ "anyOf": [first, $(<$own>::schema(definitions)),+] })
                    };
                    $(let define = |all: &mut Definitions| definition::reference(all, $name, define);)?
                    define(definitions)
                }

                fn into_literal(self) -> $crate::case::literal::Literal {
                    self.0
                }
            }

            impl<'a> definition::Value<'a, $kind> {
                pub(in crate::case) fn form(self) -> $form<'a> {
                    $(if self.has_form(<$own>::FORM) {
                        return $form::$variant(self.cast());
                    })+
                    $form::$first(self.cast())
                }
            }
        };
    };
}

/// Defines an enum of words, or with `impl` says how an existing type is written.
macro_rules! words {
    (
        $(#[doc = $about:literal])*
        $kind:ident { $($(#[doc = $doc:literal])* $variant:ident = $word:literal,)* }
    ) => {
        $(#[doc = $about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $kind { $($(#[doc = $doc])* $variant,)* }

        $crate::case::definition::words!(impl $kind { $($variant = $word),* });
    };
    (impl $kind:ty { $($variant:ident = $word:literal),* }) => {
        impl $crate::case::definition::Word for $kind {
            fn all() -> Vec<Self> {
                vec![$(Self::$variant),*]
            }

            fn word(self) -> String {
                match self { $(Self::$variant => $word,)* }.to_owned()
            }
        }
    };
    // For a registry of the library, which has `ALL` and displays as its word.
    (impl $($kind:ty),*) => {$(
        impl $crate::case::definition::Word for $kind {
            fn all() -> Vec<Self> {
                Self::ALL.to_vec()
            }

            fn word(self) -> String {
                self.to_string()
            }
        }
    )*};
}

/// Defines a kind of text that the library checks, with the schema that editors complete it from.
macro_rules! text_kind {
    ($(#[doc = $about:literal])* $kind:ident, $schema:expr) => {
        $(#[doc = $about])*
        #[derive(Clone, Debug)]
        pub struct $kind(String);

        impl From<&str> for $kind {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }

        impl $crate::case::definition::Kind for $kind {
            const FORM: $crate::case::definition::Form = $crate::case::definition::Form::Scalar;

            fn schema(_: &mut $crate::case::definition::Definitions) -> serde_json::Value {
                $schema
            }

            fn into_literal(self) -> $crate::case::literal::Literal {
                self.0.into_literal()
            }
        }
    };
}

pub(in crate::case) use {either, key_method, kind_of, setter, table, text_kind, words};
