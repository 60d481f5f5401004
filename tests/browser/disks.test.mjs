import { suite } from "./support.mjs";

const it = suite();

it("says which disk is faulty, and that a node gave up on one", async (lab) => {
  await lab.visit();
  await lab.open("raftlab 1\ncluster 3\nput x 1\nwait 1s\ndisk n2 stall\ndisk n3 corrupt\nstop n3\nstart n3\nwait 1s\n");
  await lab.seek("End");
  await lab.sees("faulty disk", ".node");
  await lab.sees("exited with an error", ".node");
  await lab.sees("of wal is damaged");
});
