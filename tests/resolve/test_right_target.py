"""References that could be read in two ways, and the row that each one really means."""

import pytest

from awsrel_pg.resolve.references import Gap
from awsrel_pg.rules.documents import MAX_REFERENCES
from tests.support.rows import R2, A, B, R, Row, resolve, row

I1, I2 = "0123456789abcdef1", "0123456789abcdef2"


def arn(service, resource, account=A, region=R):
    return f"arn:aws:{service}:{region}:{account}:{resource}"


def synced(table, own_arn=None, region=R, **cells):
    return row(f"aws_{table}", account_id=A, region=region, **({"arn": own_arn} if own_arn else {}), **cells)


def targets(source, *others):
    return {target for _, target in resolve(source, *others).links(source)}


def named(source, *others):
    """The target_identifier of each of the source's edges to an ARN."""
    edges = resolve(source, *others).edges
    return {edge.identifier for edge in edges if edge.source == source.node and edge.identifier.startswith("arn:")}


def function(name, **cells):
    return synced("lambda_functions", arn("lambda", f"function:{name}"), **cells)


def role(name):
    own = arn("iam", f"role/{name}", region="")
    return row("aws_iam_roles", account_id=A, arn=own, role_name=name.rpartition("/")[2])


def alarm(region=R, **cells):
    return synced("cloudwatch_alarms", arn("cloudwatch", "alarm:a", region=region), region, **cells)


class TestNamesakes:
    def database(self, name, resource_id):
        return synced(
            "rds_instances", arn("rds", f"db:{name}"), db_instance_identifier=name, dbi_resource_id=resource_id
        )

    def test_a_snapshot_follows_its_database_through_a_rename(self):
        snapshot = synced(
            "rds_db_snapshots", arn("rds", "snapshot:s"), db_instance_identifier="a", dbi_resource_id="db-1"
        )
        successor, renamed, of_unknown_id = (
            self.database("a", "db-2"),
            self.database("b", "db-1"),
            self.database("a", None),
        )
        assert targets(snapshot, successor, renamed) == {renamed.node}
        assert targets(snapshot, successor) == set()
        assert targets(snapshot, of_unknown_id) == {of_unknown_id.node}

    def test_a_groups_name_means_the_default_vpcs_in_any_case(self):
        vpcs = [synced("ec2_vpcs", arn("ec2", f"vpc/vpc-{i}"), vpc_id=f"vpc-{i}", is_default=i == I1) for i in (I1, I2)]
        default, other = (
            synced("ec2_security_groups", arn("ec2", f"security-group/sg-{i}"), group_name="Web", vpc_id=f"vpc-{i}")
            for i in (I1, I2)
        )
        user = synced("autoscaling_launch_configurations", arn("autoscaling", "lc"), security_groups=["web"])
        assert targets(user, *vpcs, default, other) == {default.node}
        assert targets(user, *vpcs, other) == set()
        assert targets(user, other) == {other.node}
        assert targets(user, default, other) == set()

    def test_an_endpoint_reaches_the_service_of_its_own_type(self):
        gateway, interface = (
            synced(
                "ec2_vpc_endpoint_services",
                service_id=f"vpce-svc-{i}",
                service_name="s3",
                service_type=[{"ServiceType": kind}],
            )
            for i, kind in ((I1, "Gateway"), (I2, "Interface"))
        )
        endpoint = synced(
            "ec2_vpc_endpoints", arn("ec2", "vpc-endpoint/e"), service_name="s3", vpc_endpoint_type="Gateway"
        )
        assert targets(endpoint, gateway, interface) == {gateway.node}


class TestWhereAMissingTargetLives:
    def test_an_alarm_on_another_accounts_instance(self):
        dimensions = [{"Name": "InstanceId", "Value": f"i-{I1}"}, {"Name": "Team", "Value": "vpc-owners"}]
        metrics = [{"AccountId": B, "MetricStat": {"Metric": {"Namespace": "AWS/EC2", "Dimensions": dimensions}}}]
        assert named(alarm(metrics=metrics)) == {arn("ec2", f"instance/i-{I1}", B)}

    def test_a_route_to_another_accounts_instance(self):
        table = synced(
            "ec2_route_tables", arn("ec2", "route-table/t"), routes=[{"InstanceId": f"i-{I1}", "InstanceOwnerId": B}]
        )
        assert named(table) == {arn("ec2", f"instance/i-{I1}", B)}

    def test_a_prefix_list_with_a_short_id_is_awss(self):
        routes = [{"DestinationPrefixListId": one} for one in ("pl-6da54004", f"pl-{I1}")]
        table = synced("ec2_route_tables", arn("ec2", "route-table/t"), routes=routes)
        assert named(table) == {arn("ec2", "prefix-list/pl-6da54004", "aws"), arn("ec2", f"prefix-list/pl-{I1}")}

    def test_the_source_of_a_copy_is_in_the_region_that_the_copy_names(self):
        image = synced("ec2_images", arn("ec2", "image/copy"), description=f"[Copied ami-{I1} from {R2}] base")
        assert named(image) == {arn("ec2", f"image/ami-{I1}", region=R2)}

    def test_a_source_in_no_stated_region_is_a_gap_and_no_edge(self):
        snapshot = synced("ec2_ebs_snapshots", arn("ec2", "snapshot/s"), description=f"Copied from SourceAmi ami-{I1}.")
        assert named(snapshot) == set()
        assert (snapshot.node, "description", Gap("no_row", ("aws_ec2_images",), name=f"ami-{I1}")) in resolve(
            snapshot
        ).gaps

    def test_an_fsx_volumes_file_system_is_not_efss(self):
        volume = synced("fsx_volumes", arn("fsx", "volume/v"), file_system_id=f"fs-{I1}")
        assert named(volume) == {arn("fsx", f"file-system/fs-{I1}")}


class TestOtherSpellings:
    @pytest.mark.parametrize("text", ["function:resize", f"{A}:function:resize", f"{R}:{A}:function:resize:live"])
    def test_a_functions_partial_arn(self, text):
        target = function("resize")
        assert targets(
            function("caller", configuration={"Environment": {"Variables": {"FUNCTION_NAME": text}}}), target
        ) == {target.node}

    def test_a_partial_arn_of_another_account_is_not_the_namesake(self):
        caller = function(
            "caller", configuration={"Environment": {"Variables": {"FUNCTION_NAME": f"{B}:function:resize"}}}
        )
        assert targets(caller, function("resize")) == set()

    def test_an_alarm_on_an_edge_function_in_the_region_that_served_it(self):
        watcher, target = (
            alarm(R2, namespace="AWS/Lambda", dimensions={"FunctionName": "us-east-1.auth"}),
            function("auth"),
        )
        assert targets(watcher, target) == {target.node}

    def test_a_roles_arn_without_its_path(self):
        target = role("team/dev")
        assert targets(function("f", note=role("dev").cells["arn"]), target) == {target.node}
        assert target.node not in targets(function("f", note=role("other/dev").cells["arn"]), target)

    @pytest.mark.parametrize("text", ["{}", "run --role {} --now", "{} --now", "use {}, then stop", '"{} x"'])
    def test_a_comma_in_a_roles_name(self, text):
        long, short = role("ops,admin"), role("ops")
        assert targets(function("f", note=text.format(long.cells["arn"])), long, short) == {long.node}

    def test_a_comma_between_arns(self):
        one, other = role("ops"), role("admin")
        assert targets(function("f", note=f"as {one.cells['arn']},{other.cells['arn']}"), one, other) == {
            one.node,
            other.node,
        }

    def test_an_image_with_no_tag_is_the_latest_only_where_it_is_run(self):
        uri = f"{A}.dkr.ecr.{R}.amazonaws.com/team/api"
        latest = synced(
            "ecr_repository_images", repository_name="team/api", image_digest="sha256:1", image_tags=["latest"]
        )
        for image, found in ((uri, {latest.node}), (f"{uri}:2", set())):
            task = synced(
                "ecs_task_definitions", arn("ecs", "task-definition/t:1"), container_definitions=[{"Image": image}]
            )
            assert targets(task, latest) == found
        assert targets(function("f", note=uri), latest) == set()

    def test_kubernetes_tags_name_their_cluster(self):
        cluster = synced("eks_clusters", arn("eks", "cluster/web"), name="web")
        tags = {"kubernetes.io/cluster/web": "shared", "alpha.eksctl.io/cluster-name": "web", "team": "web"}
        subnet = synced("ec2_subnets", arn("ec2", "subnet/s"), tags=tags)
        assert resolve(subnet, cluster).links(subnet) == {
            (f"tags.{key}", cluster.node) for key in tags if key != "team"
        }


class TestNoEdge:
    def test_an_event_patterns_prefix_is_not_a_missing_resource(self):
        pattern = {"resources": [{"prefix": arn("lambda", "function:res")}]}
        rule = synced("eventbridge_event_bus_rules", arn("events", "rule/r"), event_pattern=pattern)
        graph, whole = resolve(rule, function("resize")), function("res")
        assert (graph.links(rule), graph.gaps) == (set(), set())
        assert targets(rule, whole) == {whole.node}

    def test_pieces_of_a_policy(self):
        finding = synced(
            "accessanalyzer_analyzer_findings",
            id="f",
            principal={"AWS": role("r").cells["arn"]},
            condition={"ec2:Vpc": f"vpc-{I1}"},
        )
        assert targets(finding) == targets(function("f", note={"aws:SourceVpc": f"vpc-{I1}"})) == set()

    def test_a_services_own_task_set(self):
        cluster = synced("ecs_clusters", arn("ecs", "cluster/web"), cluster_name="web")
        service = synced(
            "ecs_cluster_services", arn("ecs", "service/web/api"), service_name="api", cluster_arn=cluster.cells["arn"],
            task_sets=[{"TaskSetArn": arn("ecs", "task-set/web/api/ecs-svc/1")}],
        )  # fmt: skip
        assert resolve(service, cluster).links(service) == {("cluster_arn", cluster.node)}


class TestTablesThatCopyOthers:
    volume = synced("ec2_ebs_volumes", arn("ec2", f"volume/vol-{I1}"), volume_id=f"vol-{I1}")
    user = function("f", note=f"vol-{I1}")

    @pytest.mark.parametrize(
        ("table", "more"),
        [
            ("aws_resources", {"_cq_table": "aws_ec2_ebs_volumes"}),
            ("cloud_assets", {"_cq_table": "aws_ec2_ebs_volumes"}),
            ("aws_volume_vectors", {"chunk": f"vol-{I1}", "embedding": "[0.1]"}),
            ("aws_ec2_ebs_volumes_2024", {}),
        ],
    )
    def test_a_copy_is_neither_a_source_nor_a_target(self, table, more):
        copy = Row(table, self.volume.cells | more)
        assert resolve(self.volume, self.user, copy).edges == resolve(self.volume, self.user).edges

    def test_an_inventory_is_known_by_listing_several_services(self):
        copies = [
            Row("aws_all", {key: one.cells[key] for key in ("_cq_id", "arn")}) for one in (self.volume, self.user)
        ]
        assert resolve(self.volume, self.user, *copies).edges == resolve(self.volume, self.user).edges

    def test_a_detached_partition_is_no_copy(self):
        only_there = Row("aws_lambda_functions_p1", function("g", note=f"vol-{I1}").cells)
        assert self.volume.node in targets(only_there, self.volume, self.user)

    def test_a_new_table_that_refers_to_a_resource_is_no_copy(self):
        setting = Row("aws_ec2_ebs_volumes_schedules", self.volume.cells | {"hour": "3"})
        assert targets(setting, self.volume) == {self.volume.node}


def test_two_ecs_services_with_one_old_arn_are_two_resources():
    old = arn("ecs", "service/api")
    blue, green = (
        synced("ecs_cluster_services", old, service_name="api", cluster_arn=arn("ecs", f"cluster/{name}"))
        for name in ("blue", "green")
    )
    user = function("f", note=old)
    assert targets(user, blue) == {blue.node}
    assert targets(user, blue, green) == set()
    assert (user.node, "note", Gap("ambiguous", (blue.table,), A, R)) in resolve(user, blue, green).gaps
    assert targets(function("f", note=arn("ecs", "service/green/api")), blue, green) == {green.node}


def test_a_gap_holds_a_name_only_where_it_cannot_be_a_secret(tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text('[tables.aws_lambda_functions]\nrefs = [{ at = "tags.token", to = "secret" }]')
    variables = {"DB_SECRET": "hunter2", "HOOK": f"https://hunter2.lambda-url.{R}.on.aws/", "IN": "s3://gone/x"}
    holder = function("f", configuration={"Environment": {"Variables": variables}}, tags={"token": "hunter2"})
    watcher = alarm(namespace="AWS/SQS", dimensions={"QueueName": "jobs"})
    gaps = resolve(holder, watcher, rule_files=[rules]).gaps
    assert sorted(gap.name for _, _, gap in gaps) == ["", "", "", "gone", "jobs"]


@pytest.mark.parametrize("as_list", [False, True])
def test_a_cell_with_too_many_references_is_passed_over(as_list):
    ids = [f"vpc-{I1}"] * MAX_REFERENCES
    fits, too_many = (function("f", note=some if as_list else " ".join(some)) for some in (ids, [*ids, f"sg-{I1}"]))
    assert named(fits) == {arn("ec2", f"vpc/vpc-{I1}")}
    graph = resolve(too_many)
    assert (graph.links(too_many), graph.gaps) == (set(), {(too_many.node, "note", Gap("too_large"))})


def test_a_gap_names_a_secret_by_its_partial_arn_without_the_key_inside_it():
    ((_, _, gap),) = resolve(function("f", note=arn("secretsmanager", "secret:db:password::"))).gaps
    assert gap.name == arn("secretsmanager", "secret:db")
