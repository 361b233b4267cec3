workers:
  shipping: {address: "${SHIPPING_ADDRESS:-127.0.0.1:7411}"}
teams:
  store: {workers: [shipping]}
