"""AWS's billing words in ours: the one mapping that bills, Cost Explorer and the Price List share."""

import re
from dataclasses import dataclass

PRODUCT_CODES = ("AWSGlue", "ElasticMapReduce", "AmazonEC2")  # in scope in a CUR, besides the pods' split costs
# Finds every name that `product_of` knows, and a few more, so that SQL can set most of a bill aside unread.
SERVICE_PATTERN = "(?i)glue|reduce|emr|ec2|compute.?cloud|ebs|block.?store"

_PRODUCTS = {
    "glue": ("glue",),
    "emr": (
        "elasticmapreduce",
        "emr",
        "emrserverless",
        "emroneks",
        "emrcontainers",
        "emrelasticmapreduce",
    ),
    # The console translates the two halves of EC2, and no other name that we need.
    "ec2": (
        "ec2",
        "elasticcomputecloud",
        "elasticcomputecloudcompute",
        "ec2instances",
        "ec2instanzen",
        "ec2instancias",
        "ec2instâncias",
        "ec2istanze",
        "ec2instans",
        "instancesec2",
        "instanciasec2",
        "instanciasdeec2",
        "instânciasdoec2",
        "istanzeec2",
        "instansec2",
        "ec2インスタンス",
        "ec2인스턴스",
        "ec2实例",
        "ec2執行個體",
    ),
    "ebs": (
        "ebs",
        "elasticblockstore",
        "ec2other",
        "ec2andere",
        "ec2sonstige",
        "ec2sonstiges",
        "ec2autre",
        "ec2autres",
        "ec2otro",
        "ec2otros",
        "ec2outro",
        "ec2outros",
        "ec2altro",
        "ec2lainnya",
        "ec2その他",
        "ec2기타",
        "ec2其他",
    ),
}
_PRODUCT_BY_NAME = {name: product for product, names in _PRODUCTS.items() for name in names}

_GLUE_METERS = {
    "ETL-DPU-Hour": "etl",
    "ETL-DPU-Hour-Gen2": "etl_gen2",
    "ETL-Flex-DPU-Hour": "etl_flex",
    "ETL-Flex-DPU-Hour-Gen2": "etl_flex_gen2",
    "ETL-MemOptimized-DPU-Hour": "etl_memory_optimized",
    "ETL-MemOptimized-DPU-Hour-Gen2": "etl_memory_optimized",
    "GlueInteractiveSession-DPU-Hour": "session",
    "GlueInteractiveSession-DPU-Hour-Gen2": "session",
    "DEVED-DPU-Hour": "dev_endpoint",
    "Crawler-DPU-Hour": "crawler",
}
_EMR_METERS = {"vcpuhours": "vcpu", "storagegbhours": "storage", "gbhours": "memory"}

_REGION_PREFIX = re.compile(r"(?:(?!EC2-)[A-Z]{2,4}\d|EU)-(?:[A-Z]{3}\d-(?=\w+:))?")
_INSTANCE_USAGE = re.compile(r"(Box|Spot|Dedicated|Host|HostBox|Heavy|Sched)Usage|Unused(Box|Ded)|Reservation")
_REGION = re.compile(r"[a-z]{2,4}(-[a-z]+)+-\d+")
_GLUE_RESOURCE = re.compile(r"(?:^|:)((?:job|crawler|session|devEndpoint)/.+)")
_CLUSTER = re.compile(r"(?:^|[/:])(j-[\w-]+)$")
_APPLICATION = re.compile(r"(?:^|[/:])(applications|virtualclusters)/([^/]+)(?:/jobruns/([^/]+))?")

_CHARGES = {
    "credit": "credit",
    "refund": "refund",
    "adjustment": "refund",  # FOCUS
    "tax": "tax",
    "rifee": "commitment",
    "recurringreservationfee": "commitment",
    "upfrontreservationfee": "commitment",
    "purchase": "commitment",  # FOCUS
    "savingsplanrecurringfee": "commitment",
    "savingsplanupfrontfee": "commitment",
}


@dataclass(frozen=True)
class Terms:
    """The fields of a `BillLine` that come from AWS's words."""

    product: str
    service: str | None
    meter: str | None = None
    resource: str | None = None
    run_id: str | None = None


def classify(service_name: str, usage_type: str | None = None, resource_id: str | None = None) -> Terms | None:
    """What a bill line is for, or None when it is for a service out of scope."""
    product = product_of(service_name)
    usage = without_region(usage_type or "")
    resource, run_id = resource_of(resource_id or "")
    if product == "glue":
        return Terms(product, "glue", _glue_meter(usage), resource)
    if product == "emr":
        service = _emr_service(usage, resource, _letters(service_name))
        return Terms(product, service, _emr_meter(usage) if service != "emr" else None, resource, run_id)
    if product == "ec2" and _is_not_an_instance(usage, resource_id or "", service_name):
        product = "ebs"
    return Terms(product, "emr") if product else None


def product_of(service_name: str) -> str | None:
    """`glue`, `emr`, `ec2` or `ebs`, from a product code, a service's full name or the console's short one."""
    return _PRODUCT_BY_NAME.get(_letters(service_name).removeprefix("amazon").removeprefix("aws"))


def without_region(usage_type: str) -> str:
    """`USE1-ETL-DPU-Hour` is `ETL-DPU-Hour`. EC2 has no prefix in us-east-1."""
    usage_type = usage_type.strip()
    prefix = _REGION_PREFIX.match(usage_type)
    return usage_type[prefix.end() :] if prefix else usage_type


def resource_of(resource_id: str) -> tuple[str | None, str | None]:
    """The resource, as in `Tags.resource`, and the run that an id or ARN names."""
    resource_id = resource_id.strip()
    if found := _GLUE_RESOURCE.search(resource_id):
        return found[1], None
    if found := _APPLICATION.search(resource_id):
        return f"{'application' if found[1] == 'applications' else 'virtual-cluster'}/{found[2]}", found[3]
    if found := _CLUSTER.search(resource_id):
        return f"cluster/{found[1]}", None
    return None, None


def charge_of(line_type: str | None) -> str:
    """`BillLine.charge` for a CUR line type, a Cost Explorer record type or a FOCUS charge category."""
    name = _letters(line_type or "")
    return "discount" if name.endswith("discount") else _CHARGES.get(name, "usage")


def region_of(text: str | None) -> str | None:
    """The region in a region code, zone or ARN. `global` and `NoRegion` are none."""
    text = (text or "").strip()
    found = _REGION.match(text.split(":", 3)[-1] if text.startswith("arn:") else text)
    return found[0] if found else None


def price_meter(service_name: str, usage_type: str) -> str | None:
    """The price book's meter for a Price List product, or None for one that we do not price."""
    product, usage = product_of(service_name), without_region(usage_type)
    if product == "glue":
        # A later generation that shares its bill meter with an earlier one must not replace that one's price.
        meter = _GLUE_METERS.get(usage)
        return f"glue:{meter}" if meter and usage.endswith("Gen2") == meter.endswith("gen2") else None
    if product in ("emr", "ec2") and usage.startswith("BoxUsage:"):
        return f"{product}:{usage.removeprefix('BoxUsage:')}"
    if product in ("ec2", "ebs") and usage.startswith("EBS:VolumeUsage."):
        return f"ebs:{usage.removeprefix('EBS:VolumeUsage.')}"
    if found := re.fullmatch(r"EMR-SERVERLESS-(ARM-)?(vCPU|MemoryGB|StorageGB)Hours", usage):
        architecture = "arm64" if found[1] else "x86_64"
        return "serverless:storage" if found[2] == "StorageGB" else f"serverless:{_emr_meter(usage)}:{architecture}"
    if re.fullmatch(r"EMR-EKS-EC2-(vCPU|GB)Hours", usage):
        return f"eks:{_emr_meter(usage)}"
    return None


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


def _glue_meter(usage: str) -> str | None:
    if re.search(r"\bRay\b", usage):
        return "session" if "Session" in usage else "ray"
    return _GLUE_METERS.get(usage, usage or None)


def _emr_service(usage: str, resource: str | None, name: str) -> str | None:
    resource = resource or ""
    if "SERVERLESS" in usage.upper() or resource.startswith("application/") or "serverless" in name:
        return "emr-serverless"
    if "EMR-EKS" in usage.upper() or resource.startswith("virtual-cluster/") or name.endswith(("eks", "containers")):
        return "emr-eks"
    return "emr" if usage or resource else None


def _emr_meter(usage: str) -> str | None:
    return next((meter for ending, meter in _EMR_METERS.items() if _letters(usage).endswith(ending)), None)


def _is_not_an_instance(usage: str, resource_id: str, service_name: str) -> bool:
    """An export puts all of EC2 under one name, where Cost Explorer has already set `EC2 - Other` apart."""
    if not _letters(service_name).endswith(("ec2", "cloud")):
        return False
    return not _INSTANCE_USAGE.match(usage) if usage else bool(re.search(r"(^|/)(vol|snap)-", resource_id))
