mod particles;
mod sampling;
