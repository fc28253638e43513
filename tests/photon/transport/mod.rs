mod batches;
mod tracks;
mod user_kernels;
mod watch;
mod workers;
