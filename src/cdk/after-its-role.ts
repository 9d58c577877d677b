import type { IScheduleTarget } from "aws-cdk-lib/aws-scheduler";

/** A schedule may fire as soon as it exists, so it must wait for its role's policy. */
export const afterItsRole = (target: IScheduleTarget): IScheduleTarget => ({
  bind(schedule) {
    const config = target.bind(schedule);
    schedule.node.addDependency(config.role);
    return config;
  },
});
