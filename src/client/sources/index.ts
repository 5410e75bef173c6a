export type { Endpoint, EndpointInput } from "#core/schemas/notification.ts";
export type {
  CronStatus,
  Settlement,
  SourceConfig,
  SourceExport,
  SourceInput,
  SourceStatus,
} from "#core/schemas/source.ts";
export type { Endpoints } from "../endpoints.ts";
export type { Source, WriteOptions } from "../source.ts";
