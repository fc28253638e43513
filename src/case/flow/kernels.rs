//! `[flow.kernel.*]`: user kernels, which run on the cells in a shape.

use crate::case::context::{Context, Input, wrong_data};
use crate::case::data::Data;
use crate::case::definition::{Quantity, Value, table};
use crate::case::shape::{Shape, read_shape};
use crate::device::Source;
use crate::error::Result;
use crate::setup::flow::KernelSetup;

table! {
    /// OpenCL code of your own, which runs after each step.
    Kernel as "kernel" {
        /// A file of OpenCL C.
        required file: String,
        /// The kernel's name in that file, which by default is the table's name.
        optional function: String,
        /// The region that it runs on, which by default is all cells.
        optional shape: Shape,
        /// Its further arguments, by name.
        optional parameters: {Quantity},
    }
}

pub(super) fn read_kernel(
    context: &Context<'_>,
    name: &str,
    value: Value<'_, Kernel>,
) -> Result<KernelSetup> {
    let table = value.table()?;
    let file = table.file()?;
    let code = match context.input(file)? {
        Input::File(path) => {
            context.once(file.location, || file.location.wrap(Source::new().read(path)))?
        }
        Input::Memory(Data::Kernel(text)) => Source::new().file((file.text()?, text)),
        Input::Memory(other) => return Err(wrong_data(file.location, other, "a kernel")),
    };
    let parameter = |name: &str, value: Value<'_, Quantity>| {
        Ok((name.to_owned(), value.quantity(value.any_dimension())?))
    };
    Ok(KernelSetup {
        name: name.to_owned(),
        location: value.location.clone(),
        code,
        function: table.function().or(name, Value::text)?.to_owned(),
        shape: table.shape().read(|shape| read_shape(context, shape))?,
        parameters: table.parameters().each(parameter)?,
    })
}
