"""What goes, and which of its dependants the plan deals with."""

import pytest

import awsrel_pg
from awsrel_pg.questions.plan_words import verdict
from tests.analyses.terraform import estate as e
from tests.analyses.terraform.estate import of, of_function, of_queue
from tests.analyses.terraform.plans import change, create, delete, leave, plan_of, replace, update
from tests.questions.estates import arn, build, ec2_id
from tests.support.rows import R2, A, B, R

JOBS, WORKER = of_queue(e.jobs), of_function(e.worker, QUEUE=arn(e.jobs))
DELETE_JOBS = delete("aws_sqs_queue.jobs", JOBS)
UNKNOWN_VARIABLES = {"environment": [{"variables": True}]}
NEW_NAT = ec2_id("nat", 9)


def hit(answer):
    return {row["identifier"] for row in answer}


def arns(*rows):
    return set(map(arn, rows))


def reasons(answer):
    return [(entry["address"], entry["reason"]) for entry in answer.unchecked]


def is_clean(answer):
    assert (answer.rows, answer.unchecked) == ([], [])
    return answer.passes


def configured(providers, **blocks):
    """A configuration whose one module, `app`, has these blocks."""
    resources = [{"address": address.replace("__", ".")} | block for address, block in blocks.items()]
    module = {"module_calls": {"app": {"module": {"resources": resources}}}}
    return {"provider_config": providers, "root_module": module}


class TestWhatGoes:
    def test_a_user_outside_the_plan_is_listed_under_the_address(self, ask):
        answer = ask(delete('module.a["x.y"].aws_sqs_queue.this[0]', JOBS, previous_address="aws_sqs_queue.old"))
        assert [(r["address"], r["action"], r["identifier"], r["effect"], r["depth"]) for r in answer] == [
            ('module.a["x.y"].aws_sqs_queue.this[0]', "delete", arn(e.worker), "breaks", 1)
        ]
        assert not answer.passes

    @pytest.mark.parametrize(
        "kept",
        [
            change("aws_sqs_queue.jobs", ["forget"], JOBS),
            change("aws_sqs_queue.jobs", ["create", "forget"], JOBS, {"name": "new"}),
            change("aws_sqs_queue.jobs", ["forget", "create"], JOBS, {"name": "new"}),
            change("aws_sqs_queue.jobs", ["no-op"], JOBS, JOBS, previous_address="aws_sqs_queue.old"),
            delete("data.aws_sqs_queue.jobs", JOBS, mode="data"),
            change("ephemeral.aws_secretsmanager_secret_version.db", ["open"], mode="ephemeral"),
            delete("aws_cloudwatch_log_group.app", of(e.logs, skip_destroy=True)),
            delete("aws_default_security_group.web", of(e.web)),
        ],
    )
    def test_what_stays_in_aws_hits_nothing(self, ask, kept):
        assert is_clean(ask(kept, resource_drift=[DELETE_JOBS]))

    def test_a_deposed_object_goes_and_the_live_one_stays(self, ask):
        answer = ask(leave("aws_sqs_queue.q", of_queue(e.clicks)), delete("aws_sqs_queue.q", JOBS, deposed="00000001"))
        assert [(row["identifier"], row["deposed"]) for row in answer] == [(arn(e.worker), True)]

    @pytest.mark.parametrize(
        ("how", "temporary"),
        [
            ({}, True),
            ({"name": "renamed"}, False),
            ({"unknown": {"name": True}}, False),
            ({"region": R2}, False),
            ({"create_first": True}, False),
        ],
    )
    def test_a_gap_is_temporary_only_if_the_name_comes_back(self, ask, how, temporary):
        answer = ask(replace("aws_sqs_queue.jobs", JOBS | {"region": R}, **how))
        assert [(row["action"], row["temporary"]) for row in answer] == [("replace", temporary)]

    def test_a_gap_is_not_temporary_if_another_address_deletes_the_resource(self, ask):
        replaced, deleted = replace("aws_sqs_queue.a", JOBS), delete("aws_sqs_queue.b", JOBS)
        for answer in (ask(replaced, deleted), ask(deleted, replaced)):
            assert [(row["address"], row["temporary"]) for row in answer] == [("aws_sqs_queue.b", False)]

    def test_a_log_group_is_found_without_the_end_of_its_arn(self, ask):
        answer = ask(delete("aws_cloudwatch_log_group.app", {"arn": arn(e.logs).removesuffix(":*"), "id": "/app"}))
        assert (hit(answer), answer.passes) == (arns(e.logger), True)

    def test_a_revision_that_is_not_synced_is_not_taken_for_another(self, ask):
        before = {"arn": f"{e.ECS}:task-definition/api:3", "id": "api", "family": "api", "revision": 3}
        answer = ask(delete("aws_ecs_task_definition.api", before))
        assert (answer.rows, reasons(answer)) == ([], [("aws_ecs_task_definition.api", "not_in_graph")])

    def test_a_record_is_found_in_its_own_zone(self, ask):
        before = {"fqdn": "www.example.com", "name": "www", "type": "A", "zone_id": "Z2PRIVATE", "set_identifier": ""}
        answer = ask(delete("aws_route53_record.www", before))
        assert [row["cq_id"] for row in answer.resources] == [e.records[1].cells["_cq_id"]]

    def test_what_names_a_resource_whose_table_is_not_synced_is_still_listed(self, ask):
        answer = ask(delete("aws_kinesis_stream.events", {"arn": e.UNSYNCED_STREAM, "id": e.UNSYNCED_STREAM}))
        assert (hit(answer), reasons(answer)) == (arns(e.streamer), [("aws_kinesis_stream.events", "table_not_synced")])

    def test_an_unknown_type_is_matched_by_its_own_arn(self, ask):
        assert hit(ask(delete("aws_qldb_ledger.books", of(e.ledger, name="books")))) == arns(e.keeper)
        assert hit(ask(delete("awscc_sqs_queue.jobs", {"arn": arn(e.jobs), "queue_name": "jobs"}))) == arns(e.worker)

    @pytest.mark.parametrize(
        ("address", "before"),
        [
            ("aws_sqs_queue_novelty.x", {"arn": arn(e.jobs), "id": arn(e.jobs)}),
            ("aws_qldb_ledger_policy.x", of(e.ledger)),
            ("aws_qldb_stream.x", {"arn": arn(e.ledger), "id": "abc", "ledger_name": "books"}),
            ("aws_novelty.x", {"id": "jobs"}),
        ],
    )
    def test_an_unknown_type_is_not_matched_by_what_may_be_its_parent(self, ask, address, before):
        answer = ask(delete(address, before))
        assert (answer.rows, reasons(answer), answer.passes) == ([], [(address, "unknown_type")], False)


class TestPlaces:
    PARAMETER = delete("module.app[0].aws_ssm_parameter.url", {"id": "/app/url", "name": "/app/url"})

    def test_an_arn_decides_between_namesakes(self, ask):
        assert hit(ask(delete("aws_sqs_queue.jobs", of_queue(e.other_jobs)))) == arns(e.bridge)

    def test_an_account_that_is_not_synced_is_said_to_be_so(self, ask):
        answer = ask(delete("aws_sqs_queue.jobs", {"arn": f"arn:aws:sqs:{R}:999999999999:jobs", "id": "jobs"}))
        assert (answer.rows, reasons(answer)) == ([], [("aws_sqs_queue.jobs", "place_not_synced")])

    def test_a_name_in_several_places_is_not_guessed(self, ask, estate):
        assert reasons(ask(self.PARAMETER)) == [(self.PARAMETER["address"], "ambiguous")]
        assert [row["region"] for row in awsrel_pg.plan(plan_of(self.PARAMETER), estate, region=R2).resources] == [R2]

    def test_a_provider_alias_gives_its_region(self, ask):
        providers = {
            "aws": {"name": "aws"},
            "aws.eu": {"name": "aws", "expressions": {"region": {"constant_value": R2}}},
        }
        configuration = configured(providers, aws_ssm_parameter__url={"provider_config_key": "aws.eu"})
        answer = ask(self.PARAMETER, leave("aws_sqs_queue.jobs", JOBS), configuration=configuration)
        assert [row["region"] for row in answer.resources] == [R2]

    @pytest.mark.parametrize(("queue", "still_hit"), [(e.jobs, False), (e.other_jobs, True)])
    def test_a_part_is_in_the_account_of_its_providers_other_resources(self, ask, queue, still_hit):
        block = {"provider_config_key": "aws.x"}
        providers = {"aws": {"name": "aws"}, "aws.x": {"name": "aws"}}
        answer = ask(
            delete("aws_iam_policy.read", of(e.policy)),
            delete("module.app.aws_iam_role_policy_attachment.a", {"role": "runner", "policy_arn": arn(e.policy)}),
            leave("module.app.aws_sqs_queue.q", of_queue(queue)),
            configuration=configured(providers, aws_iam_role_policy_attachment__a=block, aws_sqs_queue__q=block),
        )
        assert hit(answer) == (arns(e.role, e.runner) if still_hit else set())

    def test_a_mistyped_account_is_refused(self, estate):
        with pytest.raises(awsrel_pg.Refused, match="Nothing is synced in account 1"):
            awsrel_pg.plan(plan_of(self.PARAMETER), estate, account="1")


class TestDependants:
    def test_one_that_is_deleted_or_repointed_is_dealt_with(self, ask):
        assert is_clean(ask(DELETE_JOBS, delete("aws_lambda_function.w", WORKER)))
        for value in (arn(e.other_jobs), arn(e.jobs) + "-new", arn(e.jobs) + ".fifo"):
            environment = [{"variables": {"QUEUE": value, "TEAM": "jobs"}}]
            assert is_clean(ask(DELETE_JOBS, update("aws_lambda_function.w", WORKER, environment=environment)))

    @pytest.mark.parametrize(
        "user",
        [
            update("aws_lambda_function.w", WORKER, tags={"team": "a"}),
            update("aws_lambda_function.w", WORKER, {"last_modified": True}, timeout=5),
            update("aws_lambda_function.w", WORKER, environment=[{"variables": {"MOVED": arn(e.jobs)}}]),
            update("aws_lambda_function.w", WORKER, environment=[{"variables": {"QUEUE": JOBS["id"]}}]),
            update("aws_lambda_function.w", of_function(e.worker), timeout=5),
            change("aws_lambda_function.w", ["forget"], WORKER),
            replace("aws_lambda_function.w", WORKER),
        ],
    )
    def test_one_that_may_still_refer_to_it_is_hit(self, ask, user):
        assert [(row["identifier"], row["certain"]) for row in ask(DELETE_JOBS, user)] == [(arn(e.worker), True)]

    def test_a_deferred_change_deals_with_nothing(self, ask):
        deferred = [{"reason": "provider_config_unknown", "resource_change": delete("aws_lambda_function.w", WORKER)}]
        answer = ask(DELETE_JOBS, deferred_changes=deferred)
        assert hit(answer) == arns(e.worker)
        assert reasons(answer) == [(None, "incomplete"), ("aws_lambda_function.w", "deferred")]

    def test_its_own_name_is_no_reference(self, ask):
        before = of(e.runner, function_name="runner", handler="runner", role=arn(e.role))
        moved = update("aws_lambda_function.r", before, role=f"arn:aws:iam::{A}:role/new")
        assert is_clean(ask(delete("aws_iam_role.r", of(e.role)), moved))

    def test_an_unknown_value_follows_what_the_plan_creates(self, ask):
        user = update("aws_lambda_function.w", WORKER, UNKNOWN_VARIABLES, environment=[{}])
        for going in ([replace("aws_sqs_queue.jobs", JOBS, name="new")], [DELETE_JOBS, create("aws_sqs_queue.new")]):
            answer = ask(*going, user)
            assert is_clean(answer)
            assert "1 reference is known only after the apply" in answer.notes[-1]

    def test_a_block_that_is_renamed_without_moved_gives_nothing_to_follow(self, ask):
        user = update("aws_lambda_function.w", WORKER, UNKNOWN_VARIABLES, environment=[{}])
        answer = ask(DELETE_JOBS, create("aws_sqs_queue.renamed", {"name": "jobs"}), user)
        assert [(row["identifier"], row["certain"]) for row in answer] == [(arn(e.worker), False)]
        assert is_clean(ask(DELETE_JOBS, create("aws_sqs_queue.other", {"name": "tasks"}), user))

    @pytest.mark.parametrize("changed", [update, replace])
    def test_an_unknown_value_with_nothing_to_follow_is_in_doubt(self, ask, changed):
        user = changed("aws_lambda_function.w", WORKER, UNKNOWN_VARIABLES, environment=[{}])
        assert [(row["identifier"], row["certain"]) for row in ask(DELETE_JOBS, user)] == [(arn(e.worker), False)]
        following = ask(DELETE_JOBS, user, create("aws_sqs_queue.new"))
        assert is_clean(following)
        assert "1 reference is known only after the apply" in following.notes[-1]

    def test_what_aws_fills_in_for_a_replacement_is_not_in_doubt(self, ask):
        before = of(e.other_balancer, security_groups=[e.FRONT])
        changes = (
            delete("aws_security_group.f", of(e.front)),
            replace("module.app.aws_lb.back", before, {"security_groups": True}),
        )
        assert arn(e.other_balancer) not in hit(ask(*changes))
        block = {"expressions": {"security_groups": {"references": ["var.groups"]}}}
        assert arn(e.other_balancer) in hit(ask(*changes, configuration=configured({}, aws_lb__back=block)))

    @pytest.mark.parametrize(
        ("source", "is_hit"), [("aws_s3_bucket.new", True), ("aws_sqs_queue.jobs", False), ("var.queue", False)]
    )
    def test_the_configuration_can_show_that_an_unknown_value_does_not_follow(self, ask, source, is_hit):
        block = {"expressions": {"environment": [{"variables": {"references": [source]}}]}}
        answer = ask(
            replace("aws_sqs_queue.jobs", JOBS, name="new"),
            update("module.app.aws_lambda_function.w", WORKER, UNKNOWN_VARIABLES, environment=[{}]),
            configuration=configured({}, aws_lambda_function__w=block),
        )
        assert hit(answer) == (arns(e.worker) if is_hit else set())

    def test_following_a_replacement_under_the_same_arn_does_not_close_the_gap(self, ask):
        user = update("aws_lambda_function.w", WORKER, UNKNOWN_VARIABLES, environment=[{}])
        answer = ask(replace("aws_sqs_queue.jobs", JOBS), user)
        assert [(row["identifier"], row["temporary"], row["certain"]) for row in answer] == [
            (arn(e.worker), True, True)
        ]

    def test_every_link_must_be_removed(self, ask):
        going = delete("aws_sqs_queue.clicks", of_queue(e.clicks))
        unset = update("aws_lambda_function.c", of_function(e.counter, QUEUE=arn(e.clicks)), environment=[])
        unmapped = delete(
            "aws_lambda_event_source_mapping.m",
            {"uuid": e.MAPPING, "function_name": arn(e.counter), "event_source_arn": arn(e.clicks)},
        )
        assert hit(ask(going, unset)) == hit(ask(going, unmapped)) == arns(e.counter)
        assert ask(going, unset, unmapped).rows == []

    def test_an_alias_on_a_published_version_keeps_the_old_reference(self, ask):
        going = delete("aws_sqs_queue.audit", of_queue(e.audit))
        unset = update("aws_lambda_function.a", of_function(e.auditor, QUEUE=arn(e.audit)), environment=[])
        assert hit(ask(going, unset)) == arns(e.auditor, e.live)
        moved = update("aws_lambda_alias.live", of(e.live, function_version="1"), {"function_version": True})
        assert is_clean(ask(going, unset, moved))
        described = update("aws_lambda_alias.live", of(e.live, function_version="1"), description="new")
        assert hit(ask(going, unset, described)) == arns(e.auditor, e.live)

    def test_leaving_an_alias_leaves_its_key(self, ask):
        going = delete("aws_kms_key.k", of(e.key)), delete("aws_kms_alias.k", of(e.alias))
        assert hit(ask(*going)) == arns(e.mail, e.subscription)
        before = of_queue(e.mail, kms_master_key_id="alias/mail")
        assert is_clean(ask(*going, update("aws_sqs_queue.mail", before, kms_master_key_id="alias/other")))

    def test_an_alias_moves_to_a_new_key_with_a_warning_about_the_old_data(self, ask):
        before = of(e.alias, target_key_id=of(e.key)["id"], target_key_arn=arn(e.key))
        answer = ask(replace("aws_kms_key.k", of(e.key)), update("aws_kms_alias.k", before, {"target_key_id": True}))
        assert is_clean(answer)
        assert answer.notes[-1].endswith("even if its owner now uses another: aws_kms_key.k.")

    def test_a_balancer_gets_a_new_certificate_with_its_own_listener_only(self, ask):
        going = replace("aws_acm_certificate.c", of(e.certificate), create_first=True)
        moved = update("aws_lb_listener.l", of(e.listener, certificate_arn=e.CERTIFICATE), {"certificate_arn": True})
        assert hit(ask(going, moved)) == arns(e.other_balancer)

    def test_a_receiver_is_hit_unless_the_senders_replacement_sends_to_it(self, ask):
        before = of(e.subscription, endpoint=arn(e.mail))
        assert is_clean(ask(replace("aws_sns_topic_subscription.s", before, {"topic_arn": True})))
        moved = ask(replace("aws_sns_topic_subscription.s", before, endpoint=arn(e.jobs)))
        assert [(row["identifier"], row["effect"]) for row in moved] == [(arn(e.mail), "stops_receiving")]

    def test_a_topic_does_not_rely_on_an_alarm(self, ask):
        assert is_clean(ask(delete("aws_cloudwatch_metric_alarm.slow", of(e.alarm))))


class TestFollowers:
    SERVER = of(
        e.server,
        vpc_security_group_ids=[e.HOST],
        primary_network_interface_id=e.INTERFACE,
        root_block_device=[{"volume_id": e.ROOT, "delete_on_termination": True, "kms_key_id": arn(e.disk_key)}],
        ebs_block_device=[{"volume_id": e.DATA, "delete_on_termination": False}],
    )

    def test_an_interface_changes_groups_with_its_instance(self, ask):
        going = replace("aws_security_group.host", of(e.host), create_first=True)
        assert hit(ask(going)) == arns(e.server, e.interface)
        assert is_clean(ask(going, update("aws_instance.s", self.SERVER, {"vpc_security_group_ids": True})))

    def test_an_instance_takes_its_interface_and_root_volume_but_no_other(self, ask):
        answer = ask(
            delete("aws_instance.s", self.SERVER),
            delete("aws_security_group.host", of(e.host)),
            delete("aws_kms_key.disks", of(e.disk_key)),
        )
        assert hit(answer) == arns(e.data)

    def test_an_interface_that_the_plan_manages_stays(self, ask):
        answer = ask(
            delete("aws_instance.s", self.SERVER),
            delete("aws_security_group.host", of(e.host)),
            leave("aws_network_interface.n", of(e.interface, security_groups=[e.HOST])),
        )
        assert hit(answer) == arns(e.interface)

    def test_an_interface_that_aws_made_follows_its_balancer(self, ask):
        going, before = delete("aws_security_group.f", of(e.front)), of(e.other_balancer, security_groups=[e.FRONT])
        assert hit(ask(going)) == arns(e.other_balancer, e.balancers_interface)
        assert is_clean(ask(going, delete("aws_lb.back", before)))
        assert is_clean(ask(going, update("aws_lb.back", before, security_groups=[e.WEB])))

    def test_tasks_move_to_a_new_revision_with_their_service(self, ask):
        going = replace("aws_ecs_task_definition.api", of(e.definition, family="api", revision=2))
        assert hit(ask(going)) == arns(e.service, e.task)
        before = {"id": arn(e.service), "name": "api", "task_definition": arn(e.definition)}
        assert is_clean(ask(going, update("aws_ecs_service.api", before, {"task_definition": True})))


class TestParts:
    DELETE_NAT = delete("aws_nat_gateway.n", {"id": e.NAT})
    ROUTE = {"id": f"r-{e.ROUTES}1", "route_table_id": e.ROUTES, "nat_gateway_id": e.NAT}  # noqa: RUF012

    def table(self, *gateways):
        return of(e.routes, route=[{"nat_gateway_id": gateway} for gateway in gateways])

    def test_a_route_moves_its_table_whose_own_list_the_plan_leaves_stale(self, ask):
        assert hit(ask(self.DELETE_NAT)) == arns(e.routes, e.subnet)
        moved = update("aws_route.r", self.ROUTE, nat_gateway_id=NEW_NAT)
        assert is_clean(ask(self.DELETE_NAT, moved))
        assert is_clean(ask(self.DELETE_NAT, moved, leave("aws_route_table.t", self.table(e.NAT))))

    def test_another_route_to_the_same_gateway_keeps_the_link(self, ask):
        moved = update("aws_route.r", self.ROUTE, nat_gateway_id=NEW_NAT)
        for other in (
            leave("aws_route.other", self.ROUTE),
            create("aws_route.other", self.ROUTE),
            change("aws_route.other", ["forget"], self.ROUTE),
            leave("aws_route_table.t", self.table(e.NAT, e.NAT)),
        ):
            assert hit(ask(self.DELETE_NAT, moved, other)) == arns(e.routes, e.subnet)

    def test_the_verdict_says_that_a_route_goes_with_its_gateway(self, ask):
        for removal in (update("aws_route_table.t", self.table(e.NAT), route=[]), delete("aws_route.r", self.ROUTE)):
            answer = ask(self.DELETE_NAT, removal)
            assert (answer.rows, answer.passes) == ([], True)
            assert reasons(answer) == [(removal["address"], "part_of_lost_link")]
            assert verdict(answer).endswith("What relied on the connections that 1 change will remove was not checked.")

    def test_a_subnet_that_moves_to_another_table_is_not_hit(self, ask):
        association = {"subnet_id": e.SUBNET, "route_table_id": e.ROUTES, "gateway_id": ""}
        moved = update("aws_route_table_association.a", association, route_table_id=ec2_id("rtb", 9))
        assert hit(ask(self.DELETE_NAT, moved)) == arns(e.routes)
        assert is_clean(ask(delete("aws_route_table.t", self.table()), moved))

    def test_inline_and_separate_rules_follow_a_new_group(self, ask):
        going = replace("aws_security_group.web", of(e.web))
        before = of(e.db, ingress=[{"security_groups": [e.WEB], "cidr_blocks": []}])
        assert hit(ask(going, leave("aws_security_group.db", before))) == arns(e.db)
        unknown = {"ingress": [{"security_groups": True}]}
        assert is_clean(ask(going, update("aws_security_group.db", before, unknown, ingress=[{"cidr_blocks": []}])))
        rule = {"id": "sgrule-1", "security_group_id": e.DB, "source_security_group_id": e.WEB}
        separate = replace("aws_security_group_rule.r", rule, {"source_security_group_id": True})
        assert is_clean(ask(going, separate, leave("aws_security_group.db", before)))

    def test_an_egress_rule_does_not_remove_an_ingress_link(self, ask):
        rule = {"security_group_id": e.DB, "referenced_security_group_id": e.WEB}
        going = delete("aws_security_group.web", of(e.web))
        assert hit(ask(going, delete("aws_vpc_security_group_egress_rule.r", rule))) == arns(e.db)
        assert hit(ask(going, delete("aws_vpc_security_group_ingress_rule.r", rule))) == set()

    def test_a_balancer_lets_go_of_a_target_group_with_its_last_rule(self, ask):
        going = delete("aws_lb_target_group.api", of(e.targets))
        first, second = (
            delete(
                f"aws_lb_listener_rule.r[{n}]",
                of(rule, listener_arn=arn(e.listener), action=[{"target_group_arn": arn(e.targets)}]),
            )
            for n, rule in enumerate(e.rules)
        )
        assert hit(ask(going, first)) == arns(e.listener, e.balancer)
        assert ask(going, first, second).passes

    def test_a_detached_volume_goes_without_harm(self, ask):
        going = delete("aws_ebs_volume.d", of(e.data))
        assert hit(ask(going)) == arns(e.server)
        answer = ask(going, delete("aws_volume_attachment.d", {"instance_id": e.SERVER, "volume_id": e.DATA}))
        assert (answer.rows, reasons(answer), answer.passes) == (
            [],
            [("aws_volume_attachment.d", "part_of_lost_link")],
            True,
        )

    def test_an_event_target_has_the_arn_of_a_queue_that_stays(self, ask):
        target = delete(
            "aws_cloudwatch_event_target.t", {"arn": arn(e.inbox), "rule": "nightly", "event_bus_name": "default"}
        )
        alone = ask(target)
        assert (alone.rows, alone.resources, alone.passes) == ([], [], False)
        assert [(entry["reason"], entry["identifier"]) for entry in alone.unchecked] == [("part", arn(e.nightly))]
        going = delete("aws_sqs_queue.inbox", of_queue(e.inbox))
        assert (hit(ask(going)), hit(ask(going, target))) == (arns(e.nightly), set())

    def test_a_part_that_goes_with_its_parent_or_to_another_address_is_not_listed(self, ask):
        policy = {"id": JOBS["id"], "queue_url": JOBS["id"], "policy": "{}"}
        gone = delete("aws_sqs_queue_policy.p", policy)
        assert reasons(ask(gone)) == [("aws_sqs_queue_policy.p", "part")]
        assert reasons(ask(gone, DELETE_JOBS)) == []
        assert is_clean(ask(gone, create("aws_sqs_queue_policy.new", {"queue_url": JOBS["id"], "policy": "{}"})))

    def test_an_attachment_to_many_roles_is_one_part_of_each(self, ask):
        going, before = delete("aws_iam_policy.read", of(e.policy)), {"policy_arn": arn(e.policy), "roles": ["runner"]}
        assert ask(going, delete("aws_iam_policy_attachment.a", before)).passes
        assert ask(going, update("aws_iam_policy_attachment.a", before, roles=["other"])).passes
        added = update("aws_iam_policy_attachment.a", before, roles=["runner", "other"])
        assert hit(ask(going, added)) == arns(e.role, e.runner)
        emptied = ask(update("aws_iam_policy_attachment.a", before, roles=[]))
        assert [(entry["reason"], entry["identifier"]) for entry in emptied.unchecked] == [("part", arn(e.role))]

    def test_a_part_that_leaves_its_parent_is_listed(self, ask):
        before = {"role": "runner", "policy_arn": f"arn:aws:iam::{B}:policy/x"}
        answer = ask(replace("aws_iam_role_policy_attachment.a", before, role="other"))
        assert reasons(answer) == [("aws_iam_role_policy_attachment.a", "part")]


class TestOmissions:
    RANGES = of(e.db, ingress=[{"cidr_blocks": ["10.0.0.0/8", "172.16.0.0/12"]}])

    @pytest.mark.parametrize(
        "removal",
        [
            update("aws_security_group.db", RANGES, ingress=[]),
            update("aws_security_group.db", RANGES, ingress=[{"cidr_blocks": ["10.0.0.0/8"]}]),
            update("aws_security_group.db", RANGES, ingress=[{"cidr_blocks": ["10.0.0.0/8", "192.168.0.0/16"]}]),
            update("aws_iam_role.r", of(e.role, managed_policy_arns=[arn(e.policy)]), managed_policy_arns=["other"]),
            update("aws_kms_key.k", of(e.key, is_enabled=True), is_enabled=False),
            update("aws_cloudwatch_event_rule.r", of(e.nightly, state="ENABLED"), state="DISABLED"),
            update("aws_iam_user.u", {"name": "old", "path": "/"}, name="new"),
        ],
    )
    def test_an_update_that_removes_something_fails_the_check(self, ask, removal):
        answer = ask(removal)
        assert (reasons(answer), answer.passes) == ([(removal["address"], "update")], False)

    def test_a_part_whose_replacement_lacks_something_fails_the_check(self, ask):
        rule = {"id": "sgrule-1", "security_group_id": e.DB, "cidr_blocks": ["10.0.0.0/8"], "to_port": 5432}
        address = "aws_security_group_rule.r"
        assert reasons(ask(replace(address, rule, to_port=5433))) == [(address, "part")]
        assert reasons(ask(replace(address, rule, cidr_blocks=["10.1.0.0/16"]))) == [(address, "part")]
        assert is_clean(ask(replace(address, rule, cidr_blocks=["10.0.0.0/8", "172.16.0.0/12"])))

    def test_what_a_stack_deployed_and_users_in_unsynced_tables_are_not_passed_over(self, dsn):
        stack = e.named("cloudformation_stacks", f"arn:aws:cloudformation:{R}:{A}:stack/app/1")
        build(dsn, [stack, e.clicks, e.worker, e.key])
        changes = (
            delete("aws_cloudformation_stack.s", {"id": arn(stack)}),
            delete("aws_sqs_queue.q", of_queue(e.clicks)),
            delete("aws_kms_key.k", of(e.key)),
        )
        answer = awsrel_pg.plan(plan_of(*changes), dsn)
        assert reasons(answer) == [("aws_cloudformation_stack.s", "deployed"), ("aws_sqs_queue.q", "users_not_synced")]
        assert not answer.passes

    def test_an_image_or_a_policy_is_not_passed_without_the_tables_of_its_users(self, dsn):
        image = e.ec2("images", "image", "image_id", ec2_id("ami", 1))
        template = e.ec2("launch_templates", "launch-template", "launch_template_id", ec2_id("lt", 1))
        build(dsn, [image, template, e.policy, e.named("iam_users", f"arn:aws:iam::{A}:user/ann", user_name="ann")])
        changes = delete("aws_ami.i", of(image)), delete("aws_iam_policy.p", of(e.policy))
        assert [entry["message"].rpartition(": ")[2] for entry in awsrel_pg.plan(plan_of(*changes), dsn).unchecked] == [
            "aws_ec2_launch_template_versions.",
            "aws_iam_user_attached_policies.",
        ]

    def test_the_verdict_does_not_deny_that_a_harmless_part_is_deleted(self, ask):
        answer = ask(delete("aws_cloudwatch_dashboard.d", {"id": "main"}))
        assert is_clean(answer)
        assert verdict(answer) == "This plan deletes and replaces nothing in AWS that a resource could depend on."

    def test_an_update_that_adds_or_is_unknown_passes(self, ask):
        assert is_clean(ask(update("aws_security_group.db", self.RANGES, ingress=[*self.RANGES["ingress"], {}])))
        assert is_clean(ask(update("aws_security_group.db", self.RANGES, {"ingress": True})))

    @pytest.mark.parametrize(("flag", "reason"), [({"errored": True}, "errored"), ({"complete": False}, "incomplete")])
    def test_a_plan_that_is_not_whole_fails_the_check(self, ask, flag, reason):
        answer = ask(**flag)
        assert (reasons(answer), answer.passes) == ([(None, reason)], False)

    def test_an_unknown_action_fails_the_check(self, ask):
        assert reasons(ask(change("aws_sqs_queue.jobs", ["purge"], JOBS))) == [("aws_sqs_queue.jobs", "unknown_action")]

    def test_an_odd_mode_or_type_is_not_passed_over(self, ask):
        assert hit(ask(DELETE_JOBS | {"mode": "Managed"})) == arns(e.worker)
        assert not ask(DELETE_JOBS | {"type": "AWS_SQS_QUEUE"}).passes

    def test_another_providers_resource_is_listed_but_passes(self, ask):
        answer = ask(delete("google_pubsub_topic.jobs", JOBS, provider_name="registry.terraform.io/hashicorp/google"))
        assert (answer.rows, reasons(answer), answer.passes) == ([], [("google_pubsub_topic.jobs", "not_aws")], True)

    def test_a_cut_answer_fails_the_check(self, estate):
        answer = awsrel_pg.plan(plan_of(TestParts.DELETE_NAT), estate, depth=1)
        assert (hit(answer), answer.truncated, answer.passes) == (arns(e.routes), True, False)
