//! Binds a kernel to its arguments.

use std::fmt;

use super::binding::{Binding, BoundKernel};
use super::memory::Counter;
use super::{Memory, Prepared, Task, WorkQueue};
use crate::device::{Argument, Buffer, Element, Image, Pod, Program, Range, Space, Texel, View};
use crate::error::{Result, invalid, require, suggestion};

/// A builder for a kernel launch. Arguments are given in the kernel's order.
#[must_use = "a launch does nothing until it is made a task and scheduled"]
pub struct Launch {
    pub(super) program: Program,
    name: String,
    pub(super) range: Range,
    arguments: Vec<Binding>,
    /// The number of leading arguments that the crate itself passes.
    trusted: usize,
}

impl Launch {
    /// A launch of the kernel `name` over `range`.
    pub fn new(program: &Program, name: &str, range: Range) -> Self {
        Self {
            program: program.clone(),
            name: name.to_owned(),
            range,
            arguments: Vec::new(),
            trusted: 0,
        }
    }

    /// Passes a scalar, a struct, or an array as a vector. A vector of three is padded to four.
    pub fn value<T: Pod>(self, value: T) -> Self {
        self.fixed(Argument::value(value))
    }

    /// Passes a value whose type is known only when the program is built.
    pub(crate) fn bytes(self, bytes: Vec<u8>) -> Self {
        self.fixed(Argument::Value(bytes, Element::of::<u8>()))
    }

    /// Passes all remaining arguments by name. Each number is converted to the scalar type that the
    /// kernel declares.
    pub fn numbers<S: AsRef<str>>(mut self, numbers: &[(S, f64)]) -> Result<Self> {
        let (program, kernel) = (self.program.clone(), self.name.clone());
        let wanted = program.parameters(&kernel)?.get(self.arguments.len()..).unwrap_or_default();
        let names: Vec<&str> = wanted.iter().map(|parameter| parameter.name.as_str()).collect();
        if let Some(name) = numbers.iter().map(|n| n.0.as_ref()).find(|name| !names.contains(name))
        {
            return Err(invalid!(
                "`{kernel}` has no argument `{name}`; {}",
                suggestion(name, &names)
            ));
        }
        for parameter in wanted {
            let given = numbers.iter().find(|number| number.0.as_ref() == parameter.name);
            let value =
                given.ok_or_else(|| invalid!("`{kernel}` needs a value for `{parameter}`"))?.1;
            self = match (parameter.space, parameter.type_name.as_str()) {
                (Space::Private, "float") if (value as f32).is_finite() => self.value(value as f32),
                (Space::Private, "double") => self.value(value),
                (Space::Private, "int") if f64::from(value as i32) == value => {
                    self.value(value as i32)
                }
                (Space::Private, "uint") if f64::from(value as u32) == value => {
                    self.value(value as u32)
                }
                _ => {
                    return Err(invalid!(
                        "`{parameter}` of `{kernel}` cannot take {value}; a number can be passed only as a float, double, int or uint"
                    ));
                }
            };
        }
        Ok(self)
    }

    /// Passes a buffer, to a `global` or a `constant` pointer.
    pub fn buffer<T: Pod>(self, buffer: &Buffer<T>) -> Self {
        self.fixed(Argument::buffer(buffer))
    }

    /// Passes two arguments: the view's buffer, and the index of its first element as a `ulong`.
    pub fn view<T: Pod>(self, view: &View<T>) -> Self {
        self.buffer(&view.buffer).value(view.offset as u64)
    }

    /// Passes an image, to read or to write.
    pub fn image<T: Texel>(self, image: &Image<T>) -> Self {
        self.fixed(image.argument())
    }

    /// Gives a `local` pointer room for `count` elements in each work-group.
    pub fn local<T: Pod>(self, count: usize) -> Self {
        self.fixed(Argument::Local(count, Element::of::<T>()))
    }

    /// Passes each plane of the set that is current when the task is queued.
    pub fn current<T: Pod>(self, memory: &Memory<T>) -> Self {
        self.side(memory, 0)
    }

    /// Passes each plane of the set that is next when the task is queued.
    pub fn next<T: Pod>(self, memory: &Memory<T>) -> Self {
        self.side(memory, 1)
    }

    /// Passes, as a `ulong`, how often the memory has been flipped when the task is queued.
    pub fn flips<T>(self, memory: &Memory<T>) -> Self {
        self.count(&memory.flips)
    }

    /// Passes, as a `ulong`, the counter's value when the task is queued.
    pub(super) fn count(self, counter: &Counter) -> Self {
        self.with([Binding::Count(Argument::value(0u64), counter.clone())])
    }

    /// Passes the waiting items of a queue. See [`WorkQueue`].
    pub fn consume<T: Pod>(self, queue: &WorkQueue<T>) -> Self {
        self.current(&queue.items).current(&queue.counters.cursors)
    }

    /// Passes the output side of a queue, which receives the next round's items. See [`WorkQueue`].
    pub fn produce<T: Pod>(self, queue: &WorkQueue<T>) -> Self {
        self.next(&queue.items).next(&queue.counters.cursors).buffer(&queue.counters.limits)
    }

    /// Checks the arguments against the kernel's and makes the task.
    ///
    /// # Safety
    /// The kernel must stay inside its buffers: on a CPU device they lie in this process's memory.
    pub unsafe fn task(self) -> Result<Task> {
        Ok(Prepared::new(self.bind()?).task())
    }

    /// Checks the arguments like [`Launch::task`], and returns a launch whose arguments can be
    /// changed.
    ///
    /// # Safety
    /// As for [`Launch::task`], with every argument that it is ever given.
    pub unsafe fn prepare(self) -> Result<Prepared> {
        self.bind().map(Prepared::new)
    }

    /// Makes the task for one of the crate's own kernels. This is safe because the crate sizes
    /// their buffers itself, and Oclgrind checks them in CI.
    pub(crate) fn builtin(self) -> Result<Task> {
        Ok(Prepared::new(self.bind_builtin()?).task())
    }

    pub(super) fn bind_builtin(self) -> Result<BoundKernel> {
        Self { trusted: self.arguments.len(), ..self }.bind()
    }

    /// Marks the arguments so far as the crate's own, before a user adds more. The kernel must
    /// declare them with the macro `by`, whose final parameter is called `last`.
    pub(crate) fn opened(self, last: &str, by: &str) -> Result<Self> {
        let trusted = self.arguments.len();
        let found =
            self.program.parameters(&self.name)?.get(trusted - 1).is_some_and(|p| p.name == last);
        require!(found, "the parameters of `{}` must start with {by}", self.name);
        Ok(Self { trusted, ..self })
    }

    fn bind(self) -> Result<BoundKernel> {
        let Self { program, name, range, arguments, trusted } = self;
        BoundKernel::new(&program, name, range, arguments, trusted)
    }

    fn fixed(self, argument: Argument) -> Self {
        self.with([Binding::Fixed(argument)])
    }

    fn side<T: Pod>(self, memory: &Memory<T>, side: usize) -> Self {
        let pairs = memory.sides[side].iter().zip(&memory.sides[1 - side]);
        self.with(pairs.map(|(even, odd)| {
            Binding::Alternating([even, odd].map(Argument::buffer), memory.flips.clone())
        }))
    }

    fn with(mut self, arguments: impl IntoIterator<Item = Binding>) -> Self {
        self.arguments.extend(arguments);
        self
    }
}

impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Launch({}, {:?})", self.name, self.range)
    }
}
