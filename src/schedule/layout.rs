//! Asks the device for the size and the offsets of a struct that the host shares with a kernel.

use std::fmt::Write;

use super::{Launch, Schedule};
use crate::device::{Buffer, Device, Program, Range, Source};

/// The layout of a struct on the host, with the struct's name in the kernels.
pub(crate) struct HostLayout {
    pub name: &'static str,
    pub size: usize,
    /// The name, the offset and the size of each field.
    pub fields: Vec<(&'static str, usize, usize)>,
}

/// `layout!(Host as "Device" { a, b })` lists every field of a Rust struct, which the kernels' struct
/// has under the same name. Fields after a `;` are padding that the kernels do not name.
/// `layout!([f32; 8] as "Device")` is for a struct of which the host knows only the size.
macro_rules! layout {
    ($host:ty as $name:literal { $($field:ident),* $(,)? $(; $($padding:ident),*)? }) => {{
        type Host = $host;
        // The pattern has no `..`, so a field that is missing from the list does not compile.
        let Host { $($field,)* $($($padding: _,)*)? } = bytemuck::Zeroable::zeroed();
        let fields =
            vec![$((stringify!($field), std::mem::offset_of!(Host, $field), size_of_val(&$field))),*];
        $crate::schedule::layout::HostLayout { name: $name, size: size_of::<Host>(), fields }
    }};
    ($host:ty as $name:literal) => {
        $crate::schedule::layout::HostLayout { name: $name, size: size_of::<$host>(), fields: vec![] }
    };
}
pub(crate) use layout;

/// Lists each size and offset on which the host and the device differ. `source` must declare the
/// structs.
pub(crate) fn differences(device: &Device, source: Source, layouts: &[HostLayout]) -> Vec<String> {
    let mut questions = Vec::new();
    for HostLayout { name, size, fields } in layouts {
        questions.push((format!("sizeof({name})"), *size));
        for (field, offset, size) in fields {
            let member = format!("((global {name} *)answers)->{field}");
            let distance = format!("(global char *)&{member} - (global char *)answers");
            questions.extend([(distance, *offset), (format!("sizeof({member})"), *size)]);
        }
    }
    let mut kernel = "kernel void measure_layouts(global uint *answers) {\n".to_owned();
    for (n, (question, _)) in questions.iter().enumerate() {
        writeln!(kernel, "    answers[{n}] = {question};").unwrap();
    }
    let program = Program::build(device, &source.file(("layouts.cl", &(kernel + "}"))));
    let program = program.unwrap_or_else(|error| panic!("{error}"));
    let answers = Buffer::<u32>::zeroed(device, "layouts", questions.len()).unwrap();
    let launch = Launch::new(&program, "measure_layouts", Range::linear(1, 1)).buffer(&answers);
    // SAFETY: the kernel writes one answer for each question, and reads no memory.
    Schedule::from(unsafe { launch.task() }.unwrap()).run(1).unwrap();
    let pairs = questions.into_iter().zip(answers.to_vec().unwrap());
    pairs
        .filter(|((_, expected), found)| *expected != *found as usize)
        .map(|((question, expected), found)| format!("{question} is {found}, not {expected}"))
        .collect()
}

/// Fails unless the preferred device lays out each struct as the host does.
#[track_caller]
pub(crate) fn assert_shared(source: Source, layouts: &[HostLayout]) {
    assert_eq!(differences(&Device::preferred().unwrap(), source, layouts), [""; 0]);
}

#[test]
fn swapped_fields_and_a_different_alignment_are_detected() {
    #[derive(bytemuck::Zeroable)]
    #[repr(C)]
    struct Pair {
        first: u32,
        second: [f32; 2],
    }
    let device = Device::preferred().unwrap();
    let count = |fields: &str| {
        let source =
            Source::new().file(("pair.cl", &format!("typedef struct {{ {fields} }} Pair;")));
        differences(&device, source, &[layout!(Pair as "Pair" { first, second })]).len()
    };
    assert_eq!(count("uint first; float second[2];"), 0);
    assert_eq!(count("float second[2]; uint first;"), 2);
    // A `float2` is aligned to eight bytes, which moves it and lengthens the struct.
    assert_eq!(count("uint first; float2 second;"), 2);
}
