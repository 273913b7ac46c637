// Learns, over the whole run, what load the probe shows while this core has no busy sibling.
#pragma once

void quiet_observe(double load);

// The highest load that still counts as quiet.
double quiet_limit(void);
