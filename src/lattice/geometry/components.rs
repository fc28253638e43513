//! The connected components of a graph, found on all threads.

use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::MIN_CELLS_PER_THREAD;

/// For each of `count` nodes, a node that stands for its component. Which node that is depends on
/// the number of threads.
///
/// Each thread joins one range of the nodes, so this is fast if most edges join near numbers.
pub fn connected_components<I: Iterator<Item = u32>>(
    count: usize,
    neighbours: impl Fn(usize) -> I + Sync,
) -> Vec<u32> {
    let length = count.div_ceil(rayon::current_num_threads()).max(MIN_CELLS_PER_THREAD);
    let mut roots = vec![0; count];
    let leaving = roots.par_chunks_mut(length).enumerate().map(|(n, roots)| {
        let own = (n * length) as u32..(n * length + roots.len()) as u32;
        let (mut sets, mut leaving) = (UnionFind::<u32>::new(roots.len()), Vec::new());
        for node in own.clone() {
            neighbours(node as usize).for_each(|other| match own.contains(&other) {
                true => drop(sets.union(node - own.start, other - own.start)),
                false => leaving.push([node, other]),
            });
        }
        roots.iter_mut().zip(sets.into_labeling()).for_each(|(root, set)| *root = own.start + set);
        leaving
    });
    let mut sets = UnionFind::<u32>::new(count);
    for [node, other] in leaving.collect::<Vec<_>>().into_iter().flatten() {
        sets.union(roots[node as usize], roots[other as usize]);
    }
    roots.par_iter().map(|&root| sets.find(root)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each node is joined to the third after it, so the components are the residues modulo 3.
    #[test]
    fn components_that_span_several_threads_stay_whole_and_apart() {
        let count = 5 * MIN_CELLS_PER_THREAD + 1;
        let next = |n: usize| (n + 3 < count).then_some(n as u32 + 3).into_iter();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        let roots = pool.install(|| connected_components(count, next));
        assert!((0..count).all(|n| roots[n] == roots[n % 3] && roots[n] as usize % 3 == n % 3));
    }
}
