import type { JSX } from "preact";
import { Empty } from "../widgets/Status";

export function NoFaults(): JSX.Element {
  return <Empty title="No faults here">Select another stretch of time, or more event types.</Empty>;
}
