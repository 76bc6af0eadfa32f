import io
import zipfile

from cost_core.importing import inputs
from cost_core.importing.inputs import Finder
from cost_core.importing.paths import read_files
from cost_core.importing.result import ImportResult
from cost_core.sources.context import Context


def bill(usd, job="orders"):
    """A CUR with one Glue line."""
    return (
        "bill_payer_account_id,bill_billing_period_start_date,line_item_usage_account_id,line_item_line_item_type,"
        "line_item_usage_start_date,line_item_usage_end_date,line_item_product_code,line_item_usage_type,"
        "line_item_resource_id,line_item_unblended_cost\n"
        "111122223333,2026-04-01T00:00:00Z,111122223333,Usage,2026-04-14T00:00:00Z,2026-04-15T00:00:00Z,AWSGlue,"
        f"USE1-ETL-DPU-Hour,arn:aws:glue:us-east-1:111122223333:job/{job},{usd}\n"
    ).encode()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def read(tmp_path, *paths, **context):
    """What an import would land, without a store."""
    finder, result = Finder(tmp_path), ImportResult()
    files = [file for path in paths for file in finder.files(inputs.local(str(path)))]
    return list(read_files(files, Context(**context), result, failed=finder.failed)), result
