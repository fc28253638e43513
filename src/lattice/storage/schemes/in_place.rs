//! In-place streaming by the AA pattern of Bailey et al., ICPP 2009.

use super::streaming::StreamingScheme;

pub static SCHEME: StreamingScheme =
    StreamingScheme { name: "in-place", is_in_place: true, is_faster_on_gpus: |_| false };
