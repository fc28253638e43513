//! Values of a case that a program makes, whatever their keys.

use std::borrow::Cow;

use ndarray::{ArcArray, Array, Dimension, IxDyn};
use serde_json::Value as Json;

pub(super) type SharedArray = ArcArray<f64, IxDyn>;

pub(super) fn description(array: &SharedArray) -> String {
    format!("an array of the shape {:?}", array.shape())
}

/// A value of TOML whose items are of the type `T`, or an array from memory.
#[derive(Clone, Debug)]
pub(super) enum Content<T> {
    Integer(i128),
    Float(f64),
    Boolean(bool),
    Text(String),
    List(Vec<T>),
    Table(Vec<(String, T)>),
    /// It has at least one axis, and stands for nested lists.
    Array(SharedArray),
}

impl<T> Content<T> {
    pub fn of_array(array: SharedArray) -> Self {
        match array.first().filter(|_| array.ndim() == 0) {
            Some(&number) => Self::Float(number),
            None => Self::Array(array),
        }
    }
}

/// The value of any key: a number, a truth value, text, a list, a table or an array. It is checked
/// when the case is built. The types in [`keys`](super::keys) check more at compile time.
///
/// An array stands for nested lists. A key that names a file also takes an array, or a table of
/// arrays with the names that an `.npz` file would have.
///
/// ```
/// use schlieren::case::{CaseBuilder, Literal};
///
/// let stop = Literal::table([("steps", 100.into())]);
/// CaseBuilder::file("examples/cavity.toml").set_value("flow.stop", Some(stop)).build()?;
/// # Ok::<(), schlieren::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Literal(pub(super) Content<Literal>);

impl Literal {
    /// A table with these keys, in order.
    pub fn table<K: Into<String>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self(Content::Table(entries.into_iter().map(|(key, own)| (key.into(), own)).collect()))
    }

    /// A list of these items.
    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self(Content::List(items.into_iter().map(T::into).collect()))
    }

    /// Null is no value.
    pub(crate) fn of_json(json: &Json) -> Option<Self> {
        Some(match json {
            Json::Null => return None,
            Json::Bool(truth) => (*truth).into(),
            Json::Number(number) => number.as_f64()?.into(),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::list(items.iter().filter_map(Self::of_json)),
            Json::Object(entries) => {
                Self::table(entries.iter().filter_map(|own| Some((own.0, Self::of_json(own.1)?))))
            }
        })
    }
}

macro_rules! conversions {
    ($($from:ty => $content:ident),*) => {$(
        impl From<$from> for Literal {
            fn from(value: $from) -> Self {
                Self(Content::$content(value.into()))
            }
        }
    )*};
}

conversions!(i32 => Integer, u32 => Integer, i128 => Integer, f64 => Float, bool => Boolean);
conversions!(&str => Text, String => Text, &String => Text, Cow<'_, str> => Text);

impl<T: Into<Self>, const N: usize> From<[T; N]> for Literal {
    fn from(items: [T; N]) -> Self {
        Self::list(items)
    }
}

impl<D: Dimension> From<Array<f64, D>> for Literal {
    fn from(array: Array<f64, D>) -> Self {
        Self(Content::of_array(array.into_dyn().into_shared()))
    }
}
