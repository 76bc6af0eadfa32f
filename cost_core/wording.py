"""Days and services as people write them, for pages and commands alike."""

from datetime import date

SERVICES = {"glue": "Glue", "emr": "EMR on EC2", "emr-serverless": "EMR Serverless", "emr-eks": "EMR on EKS"}


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def period(first: date, last: date) -> str:
    if first == last:
        return day(first)
    return f"{day(first).removesuffix(f' {last.year}')} to {day(last)}"
