import pytest

from awsrel_pg.aws.arn import Arn
from awsrel_pg.aws.regions import is_region


def test_the_resource_keeps_its_colons():
    text = "arn:aws-cn:lambda:cn-north-1:111111111111:function:resize:live"
    arn = Arn.parse(text)
    assert arn == Arn("aws-cn", "lambda", "cn-north-1", "111111111111", "function:resize:live")
    assert (str(arn), arn.without_partition) == (text, text.removeprefix("arn:aws-cn:"))


@pytest.mark.parametrize("text", [None, "", "arn:aws:s3::bucket", "urn:aws:s3:::bucket"])
def test_other_text_is_not_an_arn(text):
    assert Arn.parse(text) is None


def test_regions_are_told_from_zones_and_names():
    assert all(map(is_region, ["us-east-1", "us-gov-west-1", "us-isob-east-1", "eusc-de-east-1", "ap-southeast-7"]))
    assert not any(map(is_region, ["us-east-1a", "global", "aws-global", "orders-queue-1", ""]))
