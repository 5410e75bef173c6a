export type { DecisionPage, DecisionRecord, Explanation } from "#core/schemas/audit.ts";
export type { BackupPage } from "#core/schemas/backup.ts";
export type { Diagnosis } from "../doctor/doctor.ts";
export type { DoctorFinding } from "../doctor/findings.ts";
export type { Operations } from "./operations.ts";
