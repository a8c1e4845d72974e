# Copy this folder, fill in the account and the partitions, and run with --profile <the copy>.
# Keep both pairs of quotes: Snakemake would read a bare name as Python. See docs/cluster.md.
default-resources:
  slurm_account: "'ACCOUNT'"        # delete this line if the site has no accounts
  slurm_partition: "'CPU_PARTITION'"
  gpu_partition: "'GPU_PARTITION'"  # used only when the device is gpu
  device: cpu                       # cpu or gpu: what `search.device: auto` means here
  gpu_option: gres                  # gres asks with --gres=gpu:1, and gpus with --gpus=1
  shard_threads: 8                  # cores of each search job on a CPU

executor: slurm
jobs: 200         # queued or running at once
retries: 2        # each with twice the memory and time
keep-going: true  # one failed shard does not hold up the others
latency-wait: 60  # seconds for a shared file system to show a job's output
local-cores: 1
# Through a script, so that paths with spaces reach the job as they are.
slurm-pass-command-as-script: true
