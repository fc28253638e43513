//! The NDRange of a launch, and how its work-groups are fitted to a device's limits.

/// The NDRange of a launch: its global size and its work-group size. The work-group size has no
/// default, because pocl's default overflows its stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub(super) items: [usize; 3],
    pub(super) group: [usize; 3],
    pub(super) is_divisible: bool,
}

impl Range {
    /// At least `items` work-items in groups of `group`. The kernel must skip the surplus.
    pub fn linear(items: usize, group: usize) -> Self {
        Self::grid([items, 1, 1], [group, 1, 1])
    }

    /// At least `items` work-items along each axis. The kernel must skip the surplus.
    pub fn grid(items: [usize; 3], group: [usize; 3]) -> Self {
        let group = group.map(|size| size.max(1));
        Self {
            items: std::array::from_fn(|k| items[k].div_ceil(group[k]).saturating_mul(group[k])),
            group,
            is_divisible: false,
        }
    }

    /// Says that the kernel suits any smaller work-group, although it has local memory.
    pub(crate) fn divisible(self) -> Self {
        Self { is_divisible: true, ..self }
    }

    /// The number of work-items, with the surplus.
    pub(crate) fn work_items(&self) -> usize {
        self.items.iter().product()
    }

    /// The same work in groups of at most `most` work-items, and at most `sides` along the axes.
    /// The first axis keeps most, since its neighbours are neighbours in memory. A side that is cut
    /// becomes a power of two, which holds whole warps.
    pub(super) fn within(self, most: usize, sides: [usize; 3]) -> Self {
        let mut room = most;
        let group = [0, 1, 2].map(|k| {
            let limit = room.min(sides[k]).max(1);
            let side = if self.group[k] <= limit { self.group[k] } else { 1 << limit.ilog2() };
            room /= side;
            side
        });
        Self { is_divisible: self.is_divisible, ..Self::grid(self.items, group) }
    }
}

#[cfg(test)]
mod tests {
    use super::Range;

    #[test]
    fn a_group_is_cut_only_where_it_exceeds_a_limit_and_still_covers_the_work() {
        let odd = Range::grid([100, 7, 3], [25, 5, 1]);
        assert_eq!(odd.within(125, [25, 5, 1]), odd);
        assert_eq!(odd.within(124, [124; 3]), Range::grid([100, 12, 3], [25, 4, 1]));
        assert_eq!(odd.within(1024, [1024, 1, 1]), Range::grid([100, 10, 3], [25, 1, 1]));
        assert_eq!(odd.within(24, [24; 3]), Range::grid([112, 10, 3], [16, 1, 1]));
        assert_eq!(Range::grid([8; 3], [4; 3]).within(32, [32; 3]).group, [4, 4, 2]);
    }
}
