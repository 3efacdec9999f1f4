- id: wavesmith-check
  name: wavesmith check
  description: Finds missing waits, hazards and wrong descriptors in AMD GPU assembly.
  entry: wavesmith check
  language: python
  files: \.(s|asm)$
  require_serial: true
