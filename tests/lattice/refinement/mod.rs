mod accuracy;
mod features;
mod nesting;
