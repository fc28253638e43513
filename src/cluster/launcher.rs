//! Detects an MPI or Slurm launcher from its environment variables.

use std::{env, fs, process};

/// The number of processes that a launcher has started, or `None` without a launcher. `sbatch` and
/// `salloc` set none of these variables.
pub(super) fn processes() -> Option<usize> {
    let (step, pmi) = (number("SLURM_STEP_NUM_TASKS"), number("PMI_SIZE"));
    // `srun --mpi=pmi2` also sets PMI_SIZE, but only launchers derived from MPICH's set
    // MPI_LOCALNRANKS.
    let is_from_slurm = pmi == step && env::var_os("MPI_LOCALNRANKS").is_none();
    number("OMPI_COMM_WORLD_SIZE")
        .or(pmi.filter(|_| !is_from_slurm))
        .or(number("MV2_COMM_WORLD_SIZE"))
        .or(step.filter(|_| !is_in_slurm_shell()))
}

/// Whether this runs in the shell of `srun --pty bash`. That command counts all its tasks, but only
/// the first has a terminal, and the other shells exit at once. An `srun` from that shell inherits
/// SLURM_PTY_PORT, although its tasks have no terminal.
fn is_in_slurm_shell() -> bool {
    let is_no_shell = |task: usize| {
        let input = fs::read_link(format!("/proc/{task}/fd/0"));
        task == process::id() as usize || input.is_ok_and(|input| !input.starts_with("/dev/pts"))
    };
    env::var_os("SLURM_PTY_PORT").is_some()
        && number("SLURM_PROCID").unwrap_or(0) == 0
        && !number("SLURM_TASK_PID").is_some_and(is_no_shell)
}

fn number(variable: &str) -> Option<usize> {
    env::var(variable).ok()?.parse().ok()
}
