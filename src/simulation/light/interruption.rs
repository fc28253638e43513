//! Ends the work on light when the sink asks for that.

use crate::error::{Error, Result};
use crate::simulation::sink::Sink;

pub(in crate::simulation) fn require_uninterrupted(sink: &dyn Sink) -> Result<()> {
    if sink.is_interrupted() {
        return Err(Error::Interrupted(String::new()));
    }
    Ok(())
}
