//! Tasks, their launches and users' kernels.

mod launches;
mod tasks;
mod user_kernels;
