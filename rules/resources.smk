# Where searches run, and with what. docs/cluster.md describes the keys that a profile gives.
try:
    SITE = read_site(getattr(workflow.resource_settings.default_resources, "args", []))
except InputError as error:
    raise WorkflowError(str(error)) from None

DEVICE = SITE.device if config["search"]["device"] == "auto" else config["search"]["device"]
GPU_REQUEST = SITE.gpu_request() if DEVICE == "gpu" else {}
SEARCH_ENV = "../envs/gpu.yaml" if DEVICE == "gpu" else "../envs/search.yaml"


def threads_of_cpu_shards():
    settings = workflow.resource_settings
    chosen = settings.overwrite_threads.get("search_shard")
    wanted = chosen.raw if chosen and not chosen.is_evaluable() else SITE.shard_threads or settings.cores or 1
    return min(filter(None, [wanted, settings.cores, settings.max_threads]))


# A cluster job reads this file again, but knows only its own cores. So it is told the number.
if workflow.is_main_process:
    os.environ["EPISIEVE_SHARD_THREADS"] = str(threads_of_cpu_shards())
SHARD_THREADS = int(os.environ["EPISIEVE_SHARD_THREADS"])


envvars:
    "EPISIEVE_SHARD_THREADS",


# On a workstation, jobs take turns on the GPU.
workflow.global_resources.setdefault("gpu_turn", 1)


def gpu_turn(device):
    return int(device == "gpu" and workflow.local_exec)
