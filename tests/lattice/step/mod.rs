//! Tasks and users' kernels.

mod tasks;
mod user_kernels;
