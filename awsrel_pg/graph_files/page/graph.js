// The resources and links that diagram.py put in the page, and the words and colours for them.
const byId = (id) => document.getElementById(id);
const graph = JSON.parse(byId("graph").textContent);

const UNKNOWN_ACCOUNT = "unknown account";
const AWS_ACCOUNT = "managed by AWS";

const number = (count) => count.toLocaleString("en");
const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
const collator = new Intl.Collator("en", { numeric: true });
const byLabel = (a, b) => collator.compare(a.label, b.label);
const distinct = (values) => [...new Set(values)];

// Returns the value that all the items share, or undefined if they differ.
function shared(items, valueOf) {
  const first = valueOf(items[0]);
  return items.every((item) => valueOf(item) === first) ? first : undefined;
}

// Boxes that are not AWS resources, such as the internet, have no table and count as resources here.
const resources = graph.nodes.map((node) => ({
  ...node,
  // Every account lists the policies that AWS manages, but none of them owns one.
  account: /^arn:([^:]*:){3}aws:/.test(node.identifier)
    ? AWS_ACCOUNT
    : (node.account ?? (node.table && (node.missing || !graph.isAnswer) ? UNKNOWN_ACCOUNT : undefined)),
  service: node.table?.replace(/^aws_/, "").split("_")[0],
  caption: node.caption ?? "",
  links: [],
}));
const resourcesById = d3.index(resources, (resource) => resource.id);

const links = graph.links.map(([source, target, reason, meaning, status, againstFlow]) => {
  const link = { source: resources[source], target: resources[target], reason, meaning, status, againstFlow };
  link.source.links.push(link);
  link.target.links.push(link);
  return link;
});

const otherEnd = (link, resource) => (link.source === resource ? link.target : link.source);
const flowsTo = (link) => (link.againstFlow ? link.source : link.target);
const flowsFrom = (link) => otherEnd(link, flowsTo(link));
const isMention = (link) => link.meaning === "mention";
const isOutOfScope = (resource) => Boolean(resource.outOfScope);
const isMissing = (resource) => Boolean(resource.missing);

// A target whose account is unknown may be a stranger's, so a link to it counts.
function crossesAccounts({ source, target }) {
  const accounts = [source.account, target.account];
  return source.account !== target.account && accounts.every((account) => account && account !== AWS_ACCOUNT);
}

function accountLabel(account) {
  const name = graph.accountNames[account];
  return name ? `${name} (${account})` : account;
}

const placeParts = (item) => [item.account && accountLabel(item.account), item.region].filter(Boolean);
const placeOf = (item) => placeParts(item).join(" · ");

// How many of a resource's neighbours the page does not hold. `side` is "referrers" or "targets".
const outsideCount = (resource, side) => resource.outside?.[side] ?? 0;

const hasLinksOutside = (resource) => Boolean(resource.outside);

// The shortest field is the resource's own, where the others are those of its versions and other parts.
const byReason = (a, b) => isMention(a) - isMention(b) || a.reason.length - b.reason.length;

const GREY = "#64748b";
const VPC_COLOUR = "#15803d";
// The services that are most often seen together have hues that are far apart. Any other takes its hue from its name.
const SERVICE_HUES = {
  iam: 0,
  ecs: 15,
  lambda: 30,
  kms: 48,
  autoscaling: 65,
  cloudwatchlogs: 82,
  s3: 105,
  cloudwatch: 140,
  secretsmanager: 160,
  elbv2: 178,
  dynamodb: 195,
  ec2: 213,
  route53: 232,
  rds: 252,
  eventbridge: 272,
  apigateway: 290,
  sqs: 312,
  sns: 335,
};

function serviceColour(service) {
  if (Object.hasOwn(SERVICE_HUES, service)) return `hsl(${SERVICE_HUES[service]}, 72%, 42%)`;
  const hue = [...service].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 359, 7);
  return `hsl(${hue}, 42%, 40%)`;
}

const statusColour = (status) => graph.statuses[status]?.colour ?? GREY;
const statusNames = Object.keys(graph.statuses);
const worstStatus = (items) => statusNames.find((status) => items.some((item) => item.status === status));
// An answer with effects or verdicts is coloured by them alone, since a red service would read as a broken one.
const isColouredByStatus = statusNames.some((status) => status !== "start");

function colourOf(item) {
  if (isColouredByStatus) return statusColour(item.status);
  if (item.kind === "VPC") return VPC_COLOUR;
  return item.service ? serviceColour(item.service) : GREY;
}
