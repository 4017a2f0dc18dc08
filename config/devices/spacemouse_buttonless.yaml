# A SpaceMouse without buttons (USB id 256f:c641). The console's keys are its deadman and gripper.
extends: spacemouse
console_deadman: true
