mod batches;
mod tracks;
mod user_kernels;
mod workers;
