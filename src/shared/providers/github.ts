import { githubVerifier } from "../signatures.ts";
import { membersOf, objectOf, type Provider } from "./provider.ts";

const PULL = "event.pull_request";
const labelsOf = (path: string) => `'labels': ${path}.labels.map(label, label.name)`;
// Keys hold the repository's id. Under its name, a fact would stay current for good after a rename.
const ISSUE = "issue:{event.repository.id}:{event.issue.number}";
const GONE = "event.action in ['deleted', 'transferred']";

/** The ready mapping is for events other than pushes, which a `github` source follows. */
export const github: Provider = {
  title: "GitHub",
  headers: ["x-hub-signature-256", "x-github-delivery"],
  topicHeader: "x-github-event",
  verifier: githubVerifier,
  mapping: [
    {
      when: "topic == 'pull_request'",
      key: `pull_request:{event.repository.id}:{${PULL}.number}`,
      value: objectOf(
        membersOf(PULL, ["state", "title", "draft"]),
        `'merged': ${PULL}.merged_at != null`,
        `'head': ${PULL}.head.sha`,
        `'base': ${PULL}.base.ref`,
        labelsOf(PULL),
      ),
      time: `${PULL}.updated_at`,
    },
    {
      // The event for a pin has only a part of the issue, and changes none of the value.
      when: `topic == 'issues' && !(${GONE} || event.action in ['pinned', 'unpinned'])`,
      key: ISSUE,
      value: objectOf(
        membersOf("event.issue", ["state", "title", "body"]),
        labelsOf("event.issue"),
      ),
      time: "event.issue.updated_at",
    },
    { when: `topic == 'issues' && ${GONE}`, key: ISSUE, status: "revoked" },
    {
      when: "topic == 'workflow_run'",
      key: "workflow_run:{event.workflow_run.id}",
      value: objectOf(
        membersOf("event.workflow_run", ["status", "conclusion", "head_sha", "run_attempt"]),
      ),
      time: "event.workflow_run.updated_at",
    },
    {
      when: "topic == 'status'",
      key: "status:{event.repository.id}:{event.sha}:{event.context}",
      value: objectOf(membersOf("event", ["state"])),
      time: "event.updated_at",
    },
    {
      when: "topic == 'deployment_status'",
      key: "deployment:{event.deployment.id}",
      value: objectOf(
        membersOf("event.deployment_status", ["state"]),
        membersOf("event.deployment", ["environment", "sha"]),
      ),
      time: "event.deployment_status.updated_at",
    },
  ],
};
