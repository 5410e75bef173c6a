import { same, standardSecretIn, standardVerifier } from "../signatures.ts";
import { membersOf, objectOf, type Provider } from "./provider.ts";
import { standard } from "./standard.ts";

const ITS = "event.object_attributes";
const kindIs = (kind: string) => `has(event.object_kind) && event.object_kind == '${kind}'`;
const LABELS = "'labels': event.labels.map(label, label.title)";
/** A pipeline that is run again has no date for that, and may still show its last one. */
const FINISHED = `(${ITS}.status in ['success', 'failed', 'canceled', 'skipped'] && ${ITS}.finished_at != null)`;

/** GitLab signs as Standard Webhooks says if it has a signing token, and sends a secret token as it is. */
export const gitlab: Provider = {
  title: "GitLab",
  headers: ["x-gitlab-event", "x-gitlab-token", ...standard.headers],
  verifier(secrets, headers, now) {
    const token = headers["x-gitlab-token"];
    if (token !== undefined && secrets.filter((secret) => same(secret, token)).length > 0)
      return { update() {}, genuine: () => true };
    if (headers["webhook-signature"] !== undefined)
      return standardVerifier(
        secrets.flatMap((secret) => standardSecretIn(secret) ?? []),
        headers,
        now,
      );
    if (token !== undefined) return { update() {}, genuine: () => false };
    return "it lacks both webhook-signature and X-Gitlab-Token: give the webhook a token on GitLab";
  },
  mapping: [
    {
      when: kindIs("merge_request"),
      key: `merge_request:{${ITS}.target_project_id}:{${ITS}.iid}`,
      value: objectOf(
        membersOf(ITS, ["state", "title", "source_branch", "target_branch"]),
        `'draft': has(${ITS}.draft) ? ${ITS}.draft : ${ITS}.work_in_progress`,
        `'head': ${ITS}.last_commit == null ? null : ${ITS}.last_commit.id`,
        LABELS,
      ),
      time: `${ITS}.updated_at`,
    },
    {
      when: kindIs("issue"),
      key: `issue:{${ITS}.project_id}:{${ITS}.iid}`,
      value: objectOf(membersOf(ITS, ["state", "title", "description"]), LABELS),
      time: `${ITS}.updated_at`,
    },
    {
      when: `${kindIs("pipeline")} && ${FINISHED}`,
      key: `pipeline:{${ITS}.id}`,
      value: objectOf(membersOf(ITS, ["status", "ref", "sha"])),
      time: `${ITS}.finished_at`,
    },
    {
      when: `${kindIs("pipeline")} && !${FINISHED}`,
      key: `pipeline:{${ITS}.id}`,
      status: "suspect",
    },
    {
      when: kindIs("deployment"),
      key: "deployment:{event.deployment_id}",
      value: objectOf(membersOf("event", ["status", "environment", "short_sha"])),
      time: "event.status_changed_at",
    },
    { when: kindIs("feature_flag"), key: `feature_flag:{${ITS}.id}`, status: "suspect" },
  ],
};
