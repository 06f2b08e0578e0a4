claim: {id: CL-204, customer: c17, excess: 250, cause: A burst pipe in the kitchen}
documents:
  - {name: report, text: "Water came through the ceiling on 2 March."}
  - {name: plumber, text: "Call-out 120.00, new pipe 360.50. Total: 480.50"}
  - {name: floor, text: "Oak floor, 40 m2, laid. Subtotal: 5,800.00. Total: 6,960.00"}
