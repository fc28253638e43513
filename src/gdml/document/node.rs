//! An element in one pass of the loops around it, whose attributes are read as numbers and names.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use glam::DVec3;

use super::expression::{Names, evaluate};
use super::units::{UnitKind, built_in};
use super::xml::{Element, Place};
use crate::error::{Error, Result, invalid, require};
use crate::io::limits::{GDML_LOOP_BYTES, GDML_LOOP_WORK};

/// These say nothing of geometry or light.
const REMARKS: [&str; 9] =
    ["name", "formula", "state", "type", "version", "N", "xmlns", "lunit", "aunit"];

#[derive(Debug)]
pub(in crate::gdml) struct Matrix {
    pub columns: usize,
    pub values: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::gdml) enum VectorKind {
    Position,
    Rotation,
    Scale,
}

/// What one file has defined so far, and what it has that nothing reads.
#[derive(Default)]
pub(in crate::gdml) struct Scope {
    pub(super) numbers: RefCell<HashMap<String, f64>>,
    pub(super) matrices: RefCell<HashMap<String, Arc<Matrix>>>,
    pub(super) vectors: RefCell<HashMap<(VectorKind, String), DVec3>>,
    /// Each with the place where it first stands.
    ignored: RefCell<BTreeMap<String, Place>>,
    loop_work: Rc<Cell<usize>>,
}

impl Scope {
    /// The scope of a file that this one includes as a module.
    pub fn of_module(&self) -> Self {
        Self { loop_work: self.loop_work.clone(), ..Self::default() }
    }

    pub fn root<'a>(&'a self, element: &'a Element) -> Node<'a> {
        Node { element, scope: self, variable: None }
    }

    /// A warning for each kind of element and of attribute that has been passed over.
    pub fn warnings(&self) -> Vec<String> {
        let ignored = self.ignored.borrow();
        let warning = |(what, place)| format!("{place}: {what} is ignored, as it is by Geant4");
        ignored.iter().map(warning).collect()
    }
}

/// The variable of a loop, in one pass.
struct Variable<'a> {
    name: &'a str,
    value: f64,
    outer: Option<Rc<Self>>,
}

#[derive(Clone)]
pub(in crate::gdml) struct Node<'a> {
    element: &'a Element,
    pub(super) scope: &'a Scope,
    variable: Option<Rc<Variable<'a>>>,
}

impl<'a> Node<'a> {
    pub fn tag(&self) -> &'a str {
        &self.element.tag
    }

    pub fn place(&self) -> &'a Place {
        &self.element.place
    }

    pub fn scope(&self) -> &'a Scope {
        self.scope
    }

    pub fn error(&self, cause: impl Display) -> Error {
        match self.text("name") {
            Some(name) => self.place().error(format_args!("{} `{name}`: {cause}", self.tag())),
            None => self.place().error(format_args!("{}: {cause}", self.tag())),
        }
    }

    /// Puts it in front of an error that has no place yet.
    pub fn wrap<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|cause| self.error(cause))
    }

    pub fn require(&self, holds: bool, requirement: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(requirement)) }
    }

    /// Notes that it is no element of GDML where it stands.
    pub fn ignore(&self) {
        self.note_ignored(format!("<{}>", self.tag()));
        self.skip();
    }

    fn note_ignored(&self, what: String) {
        self.scope.ignored.borrow_mut().entry(what).or_insert_with(|| self.place().clone());
    }

    /// Notes the attributes that nothing has asked for, since they may be misspelt.
    pub fn finish(&self) {
        let unread = self.element.attributes.iter().filter(|own| !own.is_read.get());
        for own in unread.filter(|own| !REMARKS.contains(&own.name.as_str())) {
            self.note_ignored(format!("the attribute `{}` of <{}>", own.name, self.tag()));
        }
    }

    pub fn text(&self, attribute: &str) -> Option<&'a str> {
        let own = self.element.attributes.iter().find(|own| own.name == attribute)?;
        own.is_read.set(true);
        Some(&own.value)
    }

    /// What stands between its tags.
    pub(super) fn content(&self) -> &'a str {
        &self.element.text
    }

    pub fn required(&self, attribute: &str) -> Result<&'a str> {
        self.text(attribute).ok_or_else(|| self.error(format_args!("`{attribute}` is missing")))
    }

    /// In a loop, `a[1,2]` is the name `a_0_1`.
    pub fn name(&self, attribute: &str) -> Result<String> {
        let (mut rest, mut name) = (self.required(attribute)?, String::new());
        while let Some((before, after)) = rest.split_once('[').filter(|_| self.variable.is_some()) {
            let (indices, after) =
                after.split_once(']').ok_or_else(|| self.error("a `]` is missing"))?;
            name += before;
            for index in indices.split(',') {
                name += &format!("_{}", self.whole(self.evaluate(attribute, index)?)? - 1);
            }
            rest = after;
        }
        Ok(name + rest)
    }

    /// `attribute` is where the expression stands, for the message.
    pub(super) fn evaluate(&self, attribute: &str, expression: &str) -> Result<f64> {
        evaluate(expression, self).map_err(|cause| {
            let shown: String = expression.trim().chars().take(60).collect();
            self.error(format_args!("{attribute}=\"{shown}\": {cause}"))
        })
    }

    pub fn number_or(&self, attribute: &str, default: f64) -> Result<f64> {
        match self.text(attribute).map(str::trim) {
            None => Ok(default),
            Some("") => Ok(0.0),
            Some(text) => self.evaluate(attribute, text),
        }
    }

    /// As in Geant4, a number that is left out or empty is zero.
    pub fn number(&self, attribute: &str) -> Result<f64> {
        self.number_or(attribute, 0.0)
    }

    pub fn integer(&self, attribute: &str) -> Result<i64> {
        self.whole(self.number(attribute)?)
    }

    fn whole(&self, value: f64) -> Result<i64> {
        let is_whole = (value - value.round()).abs() < 1e-9 && value.abs() < 1e15;
        self.require(is_whole, format_args!("{value} must be a whole number"))?;
        Ok(value.round() as i64)
    }

    /// The value of the unit that an attribute names, in GDML's own units.
    pub fn unit(&self, attribute: &str, kind: UnitKind, default: &str) -> Result<f64> {
        let name = self.text(attribute).unwrap_or(default);
        let unit = match kind {
            UnitKind::Other => evaluate(name, &BuiltIn).ok(),
            _ => built_in(name.trim()).filter(|own| own.1 == kind).map(|own| own.0),
        };
        let wanted = match kind {
            UnitKind::Length => "a unit of length, such as mm",
            UnitKind::Angle => "a unit of angle, such as deg",
            UnitKind::Other => "a unit",
        };
        unit.ok_or_else(|| self.error(format_args!("{attribute}=\"{name}\" must be {wanted}")))
    }

    /// Its `value` as a multiple of `wanted`, which is also the default of its `unit`.
    pub fn value_in(&self, wanted: &str) -> Result<f64> {
        let unit = self.unit("unit", UnitKind::Other, wanted)?;
        Ok(self.number("value")? * unit / evaluate(wanted, &BuiltIn)?)
    }

    /// The number that its `ref` names, as a multiple of a unit.
    pub fn referred_in(&self, wanted: &str) -> Result<f64> {
        Ok(self.evaluate("ref", &self.name("ref")?)? / evaluate(wanted, &BuiltIn)?)
    }

    /// The matrix that its `ref` names. Geant4 10 names a constant for one of a single number.
    pub fn matrix(&self) -> Result<Arc<Matrix>> {
        let name = self.name("ref")?;
        let matrix = self.scope.matrices.borrow().get(&name).cloned();
        let constant = self.scope.numbers.borrow().get(&name).copied();
        let matrix = matrix.or(constant.map(|own| Matrix { columns: 1, values: vec![own] }.into()));
        matrix.ok_or_else(|| self.error(format_args!("no matrix `{name}` is defined before it")))
    }

    /// Visits its children, and in place of a loop those of each pass. The attributes that a visit
    /// does not read are noted.
    pub fn each(&self, visit: &mut dyn FnMut(&Self) -> Result<()>) -> Result<()> {
        for element in &self.element.children {
            let child = Self { element, ..self.clone() };
            if self.variable.is_some() {
                child.count_loop_work()?;
            }
            match child.tag() {
                "loop" => child.repeat(visit)?,
                _ => visit(&child)?,
            }
            child.finish();
        }
        Ok(())
    }

    /// Reads each child with this tag, and notes any other as ignored.
    pub fn all<T>(&self, tag: &str, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(&mut |child| {
            match child.tag() == tag {
                true => all.push(read(child)?),
                false => child.ignore(),
            }
            Ok(())
        })?;
        Ok(all)
    }

    /// Marks all its attributes as read, for an element that is of no use to light.
    pub fn skip(&self) {
        self.element.attributes.iter().for_each(|own| own.is_read.set(true));
    }

    fn repeat(&self, visit: &mut dyn FnMut(&Self) -> Result<()>) -> Result<()> {
        let name = self.required("for")?;
        let first =
            self.text("from").map_or_else(|| self.evaluate("for", name), |_| self.number("from"));
        let (value, last) = (self.whole(first?)?, self.required("to").and(self.integer("to"))?);
        let step = self.whole(self.number_or("step", 1.0)?)?;
        self.require(step != 0, "its `step` cannot be zero")?;
        self.require(
            (last - value).signum() != -step.signum(),
            format_args!("steps of {step} do not lead from {value} to {last}"),
        )?;
        if last < value {
            self.note_ignored("a <loop> that counts down".to_owned());
        }
        let count = if last < value { 0 } else { 1 + (last - value) / step };
        for value in (0..count).map(|pass| value + pass * step) {
            self.count_loop_work()?;
            let variable = Variable { name, value: value as f64, outer: self.variable.clone() };
            Self { variable: Some(Rc::new(variable)), ..self.clone() }.each(visit)?;
            // The variable keeps its last value.
            self.scope.numbers.borrow_mut().insert(name.to_owned(), value as f64);
        }
        Ok(())
    }

    fn count_loop_work(&self) -> Result<()> {
        let work = &self.scope.loop_work;
        let Element { attributes, text, .. } = self.element;
        let bytes = text.len() + attributes.iter().map(|own| own.value.len()).sum::<usize>();
        work.set(work.get() + 1 + bytes / GDML_LOOP_BYTES);
        self.require(
            work.get() <= GDML_LOOP_WORK,
            format_args!("a file's loops may have at most {GDML_LOOP_WORK} passes and repeated elements in all, of which a long one counts as several"),
        )
    }
}

impl Names for Node<'_> {
    fn number(&self, name: &str) -> Result<f64> {
        let mut variables =
            std::iter::successors(self.variable.as_deref(), |own| own.outer.as_deref());
        let known = variables.find(|own| own.name == name).map(|own| own.value);
        let known = known.or_else(|| self.scope.numbers.borrow().get(name).copied());
        known.or_else(|| self.named_entry(name)).map_or_else(|| BuiltIn.number(name), Ok)
    }

    fn entry(&self, name: &str, indices: &[f64]) -> Result<f64> {
        let matrices = self.scope.matrices.borrow();
        let matrix = matrices
            .get(name)
            .ok_or_else(|| invalid!("no matrix `{name}` is defined before it"))?;
        let Matrix { columns, values } = &**matrix;
        let rows = values.len() / columns;
        let counts = if indices.len() == 1 && (rows == 1 || *columns == 1) {
            &[values.len()][..]
        } else {
            &[rows, *columns]
        };
        require!(indices.len() == counts.len(), "the matrix `{name}` needs two indices");
        let mut offset = 0;
        for (&index, &count) in indices.iter().zip(counts) {
            require!(
                (index - index.round()).abs() < 1e-9
                    && (1.0..=count as f64).contains(&index.round()),
                "an index of `{name}` is {index}, and must be a whole number from 1 to {count}"
            );
            offset = offset * count + index.round() as usize - 1;
        }
        Ok(values[offset])
    }
}

impl Node<'_> {
    /// The entry `a[1,2]` is also the constant `a_0_1`.
    fn named_entry(&self, name: &str) -> Option<f64> {
        let split = |name| -> Option<(&str, f64)> {
            let (rest, index) = str::rsplit_once(name, '_')?;
            Some((rest, f64::from(index.parse::<u32>().ok()?) + 1.0))
        };
        let (matrix, last) = split(name)?;
        let in_rows =
            || split(matrix).and_then(|(matrix, row)| self.entry(matrix, &[row, last]).ok());
        self.entry(matrix, &[last]).ok().or_else(in_rows)
    }
}

/// The units and the constants alone.
struct BuiltIn;

impl Names for BuiltIn {
    fn number(&self, name: &str) -> Result<f64> {
        built_in(name).map(|own| own.0).ok_or_else(|| invalid!("`{name}` is not defined before it"))
    }

    fn entry(&self, matrix: &str, _: &[f64]) -> Result<f64> {
        self.number(matrix)
    }
}
