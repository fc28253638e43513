//! How many copies of this program a launcher has started, as its variables tell.

use std::{env, fs, process};

/// None without a launcher. `sbatch` and `salloc` set none of these.
pub(super) fn processes() -> Option<usize> {
    let (step, pmi) = (number("SLURM_STEP_NUM_TASKS"), number("PMI_SIZE"));
    // `srun --mpi=pmi2` sets PMI_SIZE too, but only MPICH's launcher and its kin set the other.
    let is_from_slurm = pmi == step && env::var_os("MPI_LOCALNRANKS").is_none();
    number("OMPI_COMM_WORLD_SIZE")
        .or(pmi.filter(|_| !is_from_slurm))
        .or(number("MV2_COMM_WORLD_SIZE"))
        .or(step.filter(|_| !is_in_slurm_shell()))
}

/// `srun --pty bash` counts all its tasks, but only the first has a terminal, and the other shells
/// end at once. An `srun` from that shell inherits SLURM_PTY_PORT, though its tasks have no terminal.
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
