mod curved;
mod lab;
mod particles;
mod sampling;
