//! A kernel launch whose arguments can be changed between runs.

use std::fmt;
use std::sync::Arc;

use super::Task;
use super::action::Action;
use super::binding::BoundKernel;
use crate::device::{Argument, Buffer, Image, Pod, Texel, View};
use crate::error::Result;

/// A launch whose arguments are already bound, from [`Launch::prepare`](super::Launch::prepare).
/// Its clones and its tasks share the arguments.
///
/// A change applies to the launches that are queued after it, and is type-checked like the first
/// value.
#[derive(Clone)]
pub struct Prepared(Arc<BoundKernel>);

impl Prepared {
    pub(super) fn new(kernel: BoundKernel) -> Self {
        Self(Arc::new(kernel))
    }

    /// The launch as a task, for a schedule.
    pub fn task(&self) -> Task {
        Task(Action::Launch(self.0.clone()))
    }

    /// Queues the launch once.
    pub fn run(&self) -> Result<()> {
        self.task().run()
    }

    /// Sets the argument that the kernel calls `name` to a value.
    pub fn set_value<T: Pod>(&self, name: &str, value: T) -> Result<()> {
        self.0.set(name, vec![Argument::value(value)])
    }

    /// Sets the argument `name` to a buffer.
    pub fn set_buffer<T: Pod>(&self, name: &str, buffer: &Buffer<T>) -> Result<()> {
        self.0.set(name, vec![Argument::buffer(buffer)])
    }

    /// Sets the argument `name`, and the offset that follows it, to a view.
    pub fn set_view<T: Pod>(&self, name: &str, view: &View<T>) -> Result<()> {
        self.0.set(name, vec![Argument::buffer(&view.buffer), Argument::value(view.offset as u64)])
    }

    /// Sets the argument `name` to an image.
    pub fn set_image<T: Texel>(&self, name: &str, image: &Image<T>) -> Result<()> {
        self.0.set(name, vec![image.argument()])
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prepared({})", self.0.name)
    }
}
