mod render;
mod schlieren;
