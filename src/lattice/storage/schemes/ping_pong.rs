//! Streaming from one set of buffers to another, which is also called the AB pattern.

use super::streaming::StreamingScheme;
use crate::lattice::storage::Precision;

pub static SCHEME: StreamingScheme = StreamingScheme {
    name: "ping-pong",
    is_in_place: false,
    // Only in half precision do the unaligned stores of in-place streaming slow a GPU down.
    is_faster_on_gpus: |precision| precision == Precision::F16,
};
