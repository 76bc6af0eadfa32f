"""What a comparison across services takes for granted."""

from dataclasses import dataclass, field, fields

from cost_core.errors import InputError
from cost_core.whatif.setups import check_instance_type


def _assumed(default: float, label: str, least: float, most: float) -> float:
    return field(default=default, metadata={"label": label, "least": least, "most": most})


@dataclass(frozen=True)
class Assumptions:
    """None of these was measured. Each number has a `label`, `least` and `most` in its metadata."""

    emr_speed: float = _assumed(1, "EMR's speed against Glue's", 0.1, 10)
    startup_minutes: float = _assumed(7, "EC2 cluster start-up, minutes", 0, 120)
    idle_minutes: float = _assumed(2, "EC2 cluster idle after the job, minutes", 0, 10_080)
    spot_percent: float = _assumed(0, "Workers on Spot (EC2 and EKS), %", 0, 100)
    serverless_startup_minutes: float = _assumed(1.5, "Serverless start-up, unbilled minutes", 0, 120)
    serverless_idle_minutes: float = _assumed(0, "Serverless workers kept warm, minutes", 0, 10_080)
    eks_startup_minutes: float = _assumed(2, "EKS pod start-up, minutes", 0, 120)
    eks_idle_percent: float = _assumed(20, "EKS node capacity unused, %", 0, 95)
    instance_type: str | None = None  # by default the job's own, else m5.xlarge or r5.xlarge by its memory

    def __post_init__(self) -> None:
        for name, about in FIGURES.items():
            if not about["least"] <= getattr(self, name) <= about["most"]:
                raise InputError(f"{about['label']}: choose from {about['least']:,} to {about['most']:,}.")
        if self.instance_type:
            check_instance_type(self.instance_type)


FIGURES = {each.name: {"default": each.default, **each.metadata} for each in fields(Assumptions) if each.metadata}
