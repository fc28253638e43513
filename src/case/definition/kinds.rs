//! The kinds of value that a key may hold.

use std::marker::PhantomData;

use serde_json::{Map, Value as Json, json};

use crate::case::literal::{Content, Literal};

/// The schemas that others refer to, by name.
pub(in crate::case) type Definitions = Map<String, Json>;

/// The syntactic form of a value, by which the alternatives of a key are told apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::case) enum Form {
    Scalar,
    List,
    Table,
}

pub(in crate::case) trait Kind {
    const FORM: Form;

    /// Its JSON Schema. The schemas that it refers to are added to the definitions.
    fn schema(definitions: &mut Definitions) -> Json;

    fn into_literal(self) -> Literal;
}

/// A kind for which the definition of a key may state a default.
pub(in crate::case) trait HasDefault {
    /// The type that a value of this kind is read as.
    type Plain: Copy;

    fn to_json(plain: Self::Plain) -> Json;
}

/// A table with fixed keys.
pub(in crate::case) trait Definition {
    const KEYS: &[KeyInfo];
}

pub(in crate::case) struct KeyInfo {
    pub name: &'static str,
    pub description: &'static str,
    pub is_required: bool,
    pub schema: fn(&mut Definitions) -> Json,
    pub default: Option<fn() -> Json>,
}

/// One of a fixed set of words.
pub(in crate::case) trait Word: Copy {
    fn all() -> Vec<Self>;

    fn word(self) -> String;
}

impl<W: Word> Kind for W {
    const FORM: Form = Form::Scalar;

    fn schema(_: &mut Definitions) -> Json {
        json!({ "enum": W::all().into_iter().map(W::word).collect::<Json>() })
    }

    fn into_literal(self) -> Literal {
        self.word().into_literal()
    }
}

impl<W: Word> HasDefault for W {
    type Plain = W;

    fn to_json(plain: W) -> Json {
        plain.word().into()
    }
}

/// A number in SI, or text: a number with a unit, such as `"2 mm"`, or a formula.
#[derive(Clone, Debug)]
pub struct Quantity(Literal);

/// A whole number.
#[derive(Clone, Debug)]
pub struct Count(Literal);

macro_rules! conversions {
    ($kind:ident: $($from:ty => $content:ident($convert:expr)),*) => {$(
        impl From<$from> for $kind {
            fn from(value: $from) -> Self {
                Self(Literal(Content::$content($convert(value))))
            }
        }
    )*};
}

conversions!(Quantity: f64 => Float(f64::from), i32 => Integer(i128::from));
conversions!(Quantity: &str => Text(String::from), String => Text(String::from));
conversions!(Count: i32 => Integer(i128::from), u32 => Integer(i128::from));
conversions!(Count: u64 => Integer(i128::from), usize => Integer(|count| count as i128));
conversions!(Count: f64 => Float(f64::from));

impl Kind for Quantity {
    const FORM: Form = Form::Scalar;

    fn schema(_: &mut Definitions) -> Json {
        json!({ "anyOf": [{ "type": "number" }, { "type": "string" }] })
    }

    fn into_literal(self) -> Literal {
        self.0
    }
}

impl Kind for Count {
    const FORM: Form = Form::Scalar;

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "number" })
    }

    fn into_literal(self) -> Literal {
        self.0
    }
}

impl Kind for String {
    const FORM: Form = Form::Scalar;

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "string" })
    }

    fn into_literal(self) -> Literal {
        Literal(Content::Text(self))
    }
}

impl Kind for bool {
    const FORM: Form = Form::Scalar;

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": "boolean" })
    }

    fn into_literal(self) -> Literal {
        Literal(Content::Boolean(self))
    }
}

macro_rules! defaults {
    ($($kind:ty => $plain:ty),*) => {$(
        impl HasDefault for $kind {
            type Plain = $plain;

            fn to_json(plain: $plain) -> Json {
                plain.into()
            }
        }
    )*};
}

defaults!(Quantity => f64, Count => u64, bool => bool);

/// A list, which is made from an array, a `Vec`, an iterator, or a pair such as `("400 nm", 1.33)`.
#[derive(Clone, Debug)]
pub struct List<K>(Vec<K>);

/// A quantity for each axis.
pub type Vector = List<Quantity>;

/// The rows of a table of two columns.
pub type Pairs = List<Vector>;

impl<K, V: Into<K>> FromIterator<V> for List<K> {
    fn from_iter<I: IntoIterator<Item = V>>(items: I) -> Self {
        Self(items.into_iter().map(V::into).collect())
    }
}

impl<K, V: Into<K>, const N: usize> From<[V; N]> for List<K> {
    fn from(items: [V; N]) -> Self {
        items.into_iter().collect()
    }
}

impl<K, V: Into<K>> From<Vec<V>> for List<K> {
    fn from(items: Vec<V>) -> Self {
        items.into_iter().collect()
    }
}

impl<K, A: Into<K>, B: Into<K>> From<(A, B)> for List<K> {
    fn from((first, second): (A, B)) -> Self {
        Self(vec![first.into(), second.into()])
    }
}

impl<K: Kind> Kind for List<K> {
    const FORM: Form = Form::List;

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "type": "array", "items": K::schema(definitions) })
    }

    fn into_literal(self) -> Literal {
        Literal(Content::List(self.0.into_iter().map(K::into_literal).collect()))
    }
}

/// A table whose keys are names that the user chooses. Its builder adds one entry at a time.
pub(in crate::case) struct Named<K>(PhantomData<K>);

impl<K: Kind> Kind for Named<K> {
    const FORM: Form = Form::Table;

    fn schema(definitions: &mut Definitions) -> Json {
        json!({ "type": "object", "additionalProperties": K::schema(definitions) })
    }

    fn into_literal(self) -> Literal {
        Entries::default().into_literal()
    }
}

/// The keys that a builder has been given so far.
#[derive(Clone, Debug, Default)]
pub(in crate::case) struct Entries(Vec<(String, Literal)>);

impl Entries {
    /// A key that is there already keeps its position.
    pub fn with(mut self, key: &str, value: Literal) -> Self {
        match self.0.iter_mut().find(|entry| entry.0 == key) {
            Some(entry) => entry.1 = value,
            None => self.0.push((key.to_owned(), value)),
        }
        self
    }

    /// Sets one entry of the table of named things under a key.
    pub fn with_named(mut self, key: &str, name: &str, value: Literal) -> Self {
        let earlier = match self.0.iter_mut().find(|entry| entry.0 == key) {
            Some((_, Literal(Content::Table(entries)))) => std::mem::take(entries),
            _ => Vec::new(),
        };
        self.with(key, Self(earlier).with(name, value).into_literal())
    }

    pub fn into_literal(self) -> Literal {
        Literal(Content::Table(self.0))
    }
}
