//! The operators and functions of the formula language, on the host and on the device.

/// How an operation is written in OpenCL C.
#[derive(Clone, Copy, Debug)]
pub(super) enum Notation {
    Infix,
    Comparison,
    Conditional,
    Call(&'static str),
}

#[derive(Debug)]
pub(super) struct Operation {
    pub name: &'static str,
    pub arity: usize,
    pub opencl: Notation,
    pub evaluate: fn([f64; 3]) -> f64,
}

impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Operation {
    pub fn named(name: &str) -> Option<&'static Self> {
        OPERATIONS.iter().find(|operation| operation.name == name)
    }

    /// Looks up an operation that the crate itself names, and that therefore exists.
    pub fn operator(symbol: &str) -> &'static Self {
        Self::named(symbol).expect("the table holds every operator of the grammar")
    }

    pub fn is_function(&self) -> bool {
        self.name.starts_with(char::is_alphabetic)
    }

    pub fn function_names() -> Vec<&'static str> {
        OPERATIONS.iter().filter(|o| o.is_function()).map(|o| o.name).collect()
    }
}

const fn operation(
    name: &'static str,
    arity: usize,
    opencl: Notation,
    evaluate: fn([f64; 3]) -> f64,
) -> Operation {
    Operation { name, arity, opencl, evaluate }
}

use Notation::{Call, Comparison, Conditional, Infix};

static OPERATIONS: [Operation; 34] = [
    operation("+", 2, Infix, |[a, b, _]| a + b),
    operation("-", 2, Infix, |[a, b, _]| a - b),
    operation("*", 2, Infix, |[a, b, _]| a * b),
    operation("/", 2, Infix, |[a, b, _]| a / b),
    operation("^", 2, Call("pow"), |[a, b, _]| a.powf(b)),
    operation("<", 2, Comparison, |[a, b, _]| f64::from(a < b)),
    operation(">", 2, Comparison, |[a, b, _]| f64::from(a > b)),
    operation("<=", 2, Comparison, |[a, b, _]| f64::from(a <= b)),
    operation(">=", 2, Comparison, |[a, b, _]| f64::from(a >= b)),
    operation("==", 2, Comparison, |[a, b, _]| f64::from(a == b)),
    operation("!=", 2, Comparison, |[a, b, _]| f64::from(a != b)),
    operation("if", 3, Conditional, |[a, b, c]| if a != 0.0 { b } else { c }),
    operation("abs", 1, Call("fabs"), |[a, ..]| a.abs()),
    operation("min", 2, Call("fmin"), |[a, b, _]| a.min(b)),
    operation("max", 2, Call("fmax"), |[a, b, _]| a.max(b)),
    operation("floor", 1, Call("floor"), |[a, ..]| a.floor()),
    operation("ceil", 1, Call("ceil"), |[a, ..]| a.ceil()),
    operation("sqrt", 1, Call("sqrt"), |[a, ..]| a.sqrt()),
    operation("pow", 2, Call("pow"), |[a, b, _]| a.powf(b)),
    operation("hypot", 2, Call("hypot"), |[a, b, _]| a.hypot(b)),
    operation("exp", 1, Call("exp"), |[a, ..]| a.exp()),
    operation("ln", 1, Call("log"), |[a, ..]| a.ln()),
    operation("log", 1, Call("log"), |[a, ..]| a.ln()),
    operation("log10", 1, Call("log10"), |[a, ..]| a.log10()),
    operation("sin", 1, Call("sin"), |[a, ..]| a.sin()),
    operation("cos", 1, Call("cos"), |[a, ..]| a.cos()),
    operation("tan", 1, Call("tan"), |[a, ..]| a.tan()),
    operation("asin", 1, Call("asin"), |[a, ..]| a.asin()),
    operation("acos", 1, Call("acos"), |[a, ..]| a.acos()),
    operation("atan", 1, Call("atan"), |[a, ..]| a.atan()),
    operation("atan2", 2, Call("atan2"), |[a, b, _]| a.atan2(b)),
    operation("sinh", 1, Call("sinh"), |[a, ..]| a.sinh()),
    operation("cosh", 1, Call("cosh"), |[a, ..]| a.cosh()),
    operation("tanh", 1, Call("tanh"), |[a, ..]| a.tanh()),
];
