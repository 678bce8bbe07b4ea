import pytest

from awsrel_pg.questions.naming import name_and_id


@pytest.mark.parametrize(
    ("service", "resource", "name", "expected"),
    [
        ("logs", "log-group:/app/web:*", "/app/web", ("/app/web", None)),
        ("apigateway", "/restapis/hp0k", "api", ("api", "hp0k")),
        ("apigateway", "/restapis/hp0k/stages/live", "live", ("live", None)),
        ("elasticloadbalancing", "loadbalancer/app/web/0c49f91d8cdc3f72", "web", ("web", None)),
        ("elasticloadbalancing", f"listener/app/web/{'0' * 16}/{'1' * 16}", "web HTTPS:443", ("web HTTPS:443", None)),
        ("secretsmanager", "secret:app/db-VzmwOV", "app/db", ("app/db", None)),
        ("ecs", "task-definition/worker:3", "worker", ("worker:3", None)),
        ("ecs", "service/web/api", "api", ("web/api", None)),
        ("ec2", "instance/i-0a1b2c3d", "app", ("app", "i-0a1b2c3d")),
        ("lambda", "layer:tools:2", "2", ("tools:2", None)),
    ],
)
def test_a_name_comes_with_its_id_only_if_that_says_more(service, resource, name, expected):
    assert name_and_id(f"arn:aws:{service}:us-east-1:111122223333:{resource}", name) == expected
