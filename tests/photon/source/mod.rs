mod curved;
mod particles;
mod sampling;
