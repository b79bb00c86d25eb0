// The yardstick of BenchmarkTUIStart: the least that an Ink app which takes keys can be.
import { render, Text, useInput } from "ink";

function Empty() {
  useInput(() => {});
  return <Text>ready</Text>;
}

render(<Empty />);
